from django.urls import path

from studies.responses import views

urlpatterns = [
    path("responses/", views.response_list, name="responses"),
]
