from django.db import models

from generation.models.connections import Connection
from generation.models.knowledge import KnowledgeBase
from studies.models import Study, System
from studies.protocol.design import Prompt


class Recipe(models.Model):
    """How a model is asked. A system whose responses were imported has none."""

    class Source(models.TextChoices):
        API = "api", "A model, through a connection"
        PASTED = "pasted", "A chat window, with answers pasted in"
        WRITTEN = "written", "Clinicians, who write the answers"

    study = models.ForeignKey(Study, models.CASCADE, related_name="+")
    # Empty for a model that is asked for something other than responses.
    system = models.OneToOneField(System, models.CASCADE, null=True, related_name="+")
    source = models.CharField(max_length=10, choices=Source, default=Source.API)
    connection = models.ForeignKey(Connection, models.PROTECT, null=True, related_name="recipes")
    model = models.CharField(max_length=200, blank=True)
    # Only what is set, and so sent: see generation.providers.settings.
    settings = models.JSONField(default=dict, blank=True)
    prompt_document = models.JSONField(default=dict)
    repeats = models.PositiveSmallIntegerField(default=1)
    # For the report: what no call records, such as a chat window's platform and settings.
    notes = models.TextField(blank=True)

    knowledge = models.ForeignKey(KnowledgeBase, models.RESTRICT, null=True, related_name="recipes")
    passages = models.PositiveSmallIntegerField(default=5)
    # Otherwise a case for which nothing is found ends as "no sources", and the model is not asked.
    answers_without_sources = models.BooleanField(default=False)

    @property
    def prompt(self) -> Prompt:
        return Prompt.model_validate(self.prompt_document)

    @property
    def name(self) -> str:
        return self.system.name if self.system else self.model
