from django.urls import path

from generation.judges import views as judges
from generation.knowledge import views as knowledge
from generation.masks import views as masks
from generation.pasting import views as pasting
from generation.runs import views as runs
from generation.systems import editing, records
from generation.systems import views as systems

urlpatterns = [
    path("systems/", systems.systems, name="systems"),
    path("systems/generate/", systems.start, name="generate"),
    path("systems/runs/<int:pk>/", runs.steer, name="steer-run"),
    path("systems/new/", editing.add, name="new-system"),
    path("systems/<int:pk>/", systems.system, name="system"),
    path("systems/<int:pk>/change/", editing.change, name="change-system"),
    path("systems/<int:pk>/repeats/", editing.repeats, name="system-repeats"),
    path("systems/<int:pk>/remove/", editing.remove, name="remove-system"),
    path("systems/<int:pk>/try/", systems.try_one, name="try-system"),
    path("systems/<int:pk>/worklist/", pasting.worklist, name="worklist"),
    path("systems/<int:pk>/worklist/undo/", pasting.undo, name="undo-paste"),
    path("systems/paste-preview/", pasting.preview, name="paste-preview"),
    path("systems/<int:pk>/calls/", records.calls, name="system-calls"),
    path("systems/calls/<int:pk>/", records.call, name="call"),
    path("systems/calls.jsonl", records.download, name="download-calls"),
    path("judges/", judges.judges, name="judges"),
    path("judges/start/", judges.start, name="start-judges"),
    path("judges/new/", judges.edit, name="new-judge"),
    path("judges/<int:pk>/", judges.judge, name="judge"),
    path("judges/<int:pk>/change/", judges.edit, name="change-judge"),
    path("judges/<int:pk>/remove/", judges.remove, name="remove-judge"),
    path("knowledge/", knowledge.knowledge, name="knowledge"),
    path("knowledge/documents/<int:pk>/remove/", knowledge.remove, name="remove-document"),
    path("responses/<int:pk>/", masks.response_page, name="response"),
    path("masks/", masks.masks, name="masks"),
]
