from django.urls import path

from clineval.site.clearing import views

urlpatterns = [
    path("cases/identifiers/", views.identifiers, name="identifiers"),
    path("cases/<int:pk>/review/", views.review, name="review-case"),
]
