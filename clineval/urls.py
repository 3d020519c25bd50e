from django.urls import include, path

# Each of these modules' routes stand under /studies/<slug>/.
STUDY_ROUTES = [
    "ratings.rater.urls",  # First, since routes are tried in order and these are asked for most.
    "analysis.planning.urls",
    "analysis.results.urls",
    "generation.urls",
    "clineval.site.study_urls",
    "studies.editor.urls",
    "studies.team.urls",
    "ratings.adjudication.urls",
    "ratings.assigning.urls",
    "ratings.panel.urls",
    "ratings.lifecycle.urls",
    "ratings.onboarding.urls",
    "ratings.progress.urls",
    "studies.cases.urls",
    "clineval.site.clearing.urls",
    "studies.responses.urls",
    "ratings.importing.urls",
]

urlpatterns = [
    path("", include("clineval.site.urls")),
    path("", include("clineval.api.urls")),
    path("connections/", include("generation.connections.urls")),
    path("", include("studies.editor.new_study_urls")),
    path("accounts/", include("clineval.accounts.urls")),
    *(path("studies/<slug:slug>/", include(module)) for module in STUDY_ROUTES),
]
