import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                (
                    "provider",
                    models.CharField(
                        choices=[
                            ("openai", "OpenAI, or a server that speaks its protocol"),
                            ("azure", "Azure OpenAI"),
                            ("anthropic", "Anthropic"),
                            ("http", "Another product, over HTTP"),
                        ],
                        max_length=10,
                    ),
                ),
                ("url", models.CharField(max_length=500)),
                ("encrypted_key", models.TextField(blank=True)),
                ("options", models.JSONField(blank=True, default=dict)),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                ("calls_per_minute", models.PositiveIntegerField(blank=True, null=True)),
                ("timeout", models.PositiveIntegerField(default=300)),
                ("for_every_study", models.BooleanField(default=False)),
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "studies",
                    models.ManyToManyField(blank=True, related_name="+", to="studies.study"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("repeat", models.PositiveSmallIntegerField(default=1)),
                ("part", models.CharField(blank=True, max_length=100)),
                ("position", models.PositiveIntegerField(default=0)),
                ("estimate", models.PositiveIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("leased", "Leased"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("lease", models.UUIDField(null=True)),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("faults", models.PositiveSmallIntegerField(default=0)),
                ("rate_limits", models.PositiveSmallIntegerField(default=0)),
                ("memory", models.JSONField(default=dict)),
                ("outcome", models.CharField(blank=True, max_length=12)),
                ("error", models.TextField(blank=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.case",
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
                (
                    "connection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="generation.connection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KnowledgeBase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("sha256", models.CharField(max_length=64)),
                ("passages", models.JSONField()),
                ("passage_count", models.PositiveIntegerField()),
                ("blank_pages", models.JSONField(default=list)),
                ("added_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "knowledge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="documents",
                        to="generation.knowledgebase",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Recipe",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("api", "A model, through a connection"),
                            ("pasted", "A chat window, with answers pasted in"),
                            ("written", "Clinicians, who write the answers"),
                        ],
                        default="api",
                        max_length=10,
                    ),
                ),
                ("model", models.CharField(blank=True, max_length=200)),
                ("settings", models.JSONField(blank=True, default=dict)),
                ("prompt_document", models.JSONField(default=dict)),
                ("repeats", models.PositiveSmallIntegerField(default=1)),
                ("notes", models.TextField(blank=True)),
                ("passages", models.PositiveSmallIntegerField(default=5)),
                ("answers_without_sources", models.BooleanField(default=False)),
                (
                    "connection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="recipes",
                        to="generation.connection",
                    ),
                ),
                (
                    "knowledge",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="recipes",
                        to="generation.knowledgebase",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "system",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.system",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "strategy",
                    models.CharField(
                        choices=[
                            ("baseline", "Baseline: choose the score that fits"),
                            ("top-down", "Top-down: start at the best score and deduct"),
                            ("bottom-up", "Bottom-up: start at the worst score and add"),
                        ],
                        default="baseline",
                        max_length=10,
                    ),
                ),
                ("sends_schema", models.BooleanField(default=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "recipe",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judge",
                        to="generation.recipe",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Gate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("outcome", models.CharField(max_length=50)),
                ("threshold", models.FloatField()),
                ("attempts", models.PositiveSmallIntegerField()),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="gates",
                        to="generation.judge",
                    ),
                ),
                (
                    "recipe",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="generation.recipe",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exchange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(blank=True, max_length=300)),
                ("library", models.CharField(blank=True, max_length=50)),
                ("sent", models.JSONField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seconds", models.FloatField(null=True)),
                ("outcome", models.CharField(blank=True, max_length=12)),
                ("error", models.TextField(blank=True)),
                ("model_version", models.CharField(blank=True, max_length=200)),
                ("finish_reason", models.CharField(blank=True, max_length=100)),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("text", models.TextField(blank=True)),
                ("reasoning", models.TextField(blank=True)),
                (
                    "call",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exchanges",
                        to="generation.call",
                    ),
                ),
                (
                    "recipe",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exchanges",
                        to="generation.recipe",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="recipe",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="calls",
                to="generation.recipe",
            ),
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("answers", "Answers"),
                            ("trial", "Trial"),
                            ("judging", "Judging"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("stopped", "Stopped"),
                            ("cancelled", "Cancelled"),
                            ("finished", "Finished"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("budget", models.PositiveBigIntegerField(null=True)),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                ("started_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="call",
            name="run",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="calls",
                to="generation.run",
            ),
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("outcome", models.CharField(max_length=12)),
                ("text", models.TextField(blank=True)),
                ("answers", models.JSONField(default=dict)),
                ("reasons", models.JSONField(default=dict)),
                ("score", models.FloatField(null=True)),
                ("passed", models.BooleanField()),
                ("kept", models.BooleanField()),
                (
                    "response",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("response"), models.F("number"), name="one_attempt_per_number"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="JudgeScore",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("run", models.PositiveSmallIntegerField()),
                ("part", models.CharField(max_length=16)),
                ("answers", models.JSONField()),
                ("reasons", models.JSONField(default=dict)),
                ("harmful", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "judge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="generation.judge",
                    ),
                ),
                (
                    "response",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
                (
                    "versus",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        models.F("judge"),
                        condition=models.Q(("harmful", True)),
                        name="judged_harmful",
                    ),
                    models.Index(
                        condition=models.Q(("versus__isnull", False)),
                        fields=["versus"],
                        name="judged_pairs",
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("judge"),
                        models.F("part"),
                        models.F("response"),
                        models.F("run"),
                        condition=models.Q(("versus", None)),
                        name="one_score_per_run",
                    ),
                    models.UniqueConstraint(
                        models.F("judge"),
                        models.F("part"),
                        models.F("response"),
                        models.F("versus"),
                        models.F("run"),
                        name="one_preference_per_run",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="knowledgebase",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_knowledge_base_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(
                models.F("knowledge"), models.F("name"), name="one_document_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_judge_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("kind"),
                condition=models.Q(("state__in", ["running", "paused", "stopped"])),
                name="one_open_run",
            ),
        ),
        migrations.AddIndex(
            model_name="call",
            index=models.Index(
                fields=["run", "state", "connection", "position"], name="next_calls"
            ),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(
                models.F("recipe"),
                models.F("case"),
                models.F("repeat"),
                models.F("part"),
                name="one_call_per_work",
            ),
        ),
    ]
