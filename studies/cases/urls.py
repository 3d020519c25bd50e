from django.urls import path

from studies.cases import preparing, views

urlpatterns = [
    path("cases/", views.case_list, name="cases"),
    path("cases/new/", views.case_form, name="new-case"),
    path("cases/<int:pk>/", views.case_page, name="case"),
    path("cases/<int:pk>/edit/", views.case_form, name="edit-case"),
    path("cases/duplicates/", preparing.duplicates, name="duplicates"),
    path("cases/glossary/", preparing.glossary, name="glossary"),
    path("cases/sample/", preparing.sample, name="sample"),
]
