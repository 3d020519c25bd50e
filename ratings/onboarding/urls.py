from django.urls import path

from ratings.onboarding import staff_views, views

urlpatterns = [
    path("start/", views.onboarding, name="onboarding"),
    path("start/feedback/<int:attempt>/<int:pk>/", views.feedback, name="training-feedback"),
    path("start/again/", views.retrain, name="retrain"),
    path("instructions/", views.instructions, name="instructions"),
    path("withdraw/", views.withdraw, name="withdraw"),
    path("training/", staff_views.training_set, name="training"),
    path("training/raters/<int:pk>/", staff_views.training_result, name="training-result"),
    path("training/new/", staff_views.training_item, name="new-training-item"),
    path("training/<int:pk>/", staff_views.training_item, name="training-item"),
]
