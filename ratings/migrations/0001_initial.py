import uuid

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
            name="Heartbeat",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Routing",
            fields=[
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="studies.study",
                    ),
                ),
                ("launched", models.BooleanField(default=False)),
                ("plans", models.PositiveIntegerField(default=0)),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("raters", models.JSONField(default=list)),
                ("last_event", models.BigIntegerField(default=0)),
                ("overdue", models.PositiveIntegerField(default=0)),
                ("swept_at", models.DateTimeField(null=True)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("gaps", models.JSONField(default=list)),
            ],
        ),
        migrations.CreateModel(
            name="Standing",
            fields=[
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="studies.member",
                    ),
                ),
                ("instructions_hash", models.CharField(blank=True, max_length=64)),
                ("consent_hash", models.CharField(blank=True, max_length=64)),
                ("consented_at", models.DateTimeField(null=True)),
                ("interests", models.TextField(blank=True)),
                ("declared_at", models.DateTimeField(null=True)),
                ("profiled_at", models.DateTimeField(null=True)),
                ("key_confirmed_at", models.DateTimeField(null=True)),
                ("examples_seen_at", models.DateTimeField(null=True)),
                (
                    "training",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("failed", "Failed"),
                            ("passed", "Passed"),
                            ("waived", "Waived"),
                            ("not_asked", "Not Asked"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("attempt", models.PositiveSmallIntegerField(default=1)),
                ("extra_attempts", models.PositiveSmallIntegerField(default=0)),
                ("percent", models.PositiveSmallIntegerField(null=True)),
                ("cleared_for", models.CharField(blank=True, max_length=70)),
                ("withdrawn_at", models.DateTimeField(null=True)),
                ("stood_down", models.BooleanField(default=False)),
                ("lapsed_at", models.DateTimeField(null=True)),
                ("reminded_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("round", models.PositiveSmallIntegerField(default=0)),
                ("slot", models.PositiveSmallIntegerField()),
                ("swapped", models.BooleanField(default=False)),
                ("position", models.FloatField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("declined", "Declined"),
                            ("released", "Released"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("reason", models.CharField(blank=True, max_length=300)),
                ("draft", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PanelView",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_verdict", models.BooleanField(default=False)),
                ("upheld", models.BooleanField()),
                ("severity", models.IntegerField(null=True)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("beyond the question's scope", "Beyond the question's scope"),
                            ("clarity", "Clarity"),
                            ("perceived omission", "Perceived omission"),
                            ("another guideline", "Another guideline"),
                            ("other", "Other"),
                        ],
                        max_length=30,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ProblemReport",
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
                            ("broken", "It is cut off, garbled or badly displayed"),
                            ("mismatch", "The response does not belong to this case"),
                            ("unblinded", "I can tell who or what wrote it"),
                            ("identifiers", "It could identify a patient"),
                            ("correction", "My rating needs correcting"),
                            ("other", "Something else"),
                        ],
                        max_length=12,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("handled_at", models.DateTimeField(null=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ratings.assignment",
                    ),
                ),
                (
                    "handled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Referral",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ref", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("flagged_by", models.PositiveSmallIntegerField()),
                ("severity", models.IntegerField(null=True)),
                ("rank", models.PositiveSmallIntegerField()),
                ("urgent", models.BooleanField()),
                (
                    "waiting_since",
                    models.DateTimeField(default=django.utils.timezone.now, null=True),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.case",
                    ),
                ),
                (
                    "response",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.response",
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
                    "verdict",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="ratings.panelview",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="panelview",
            name="referral",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="views",
                to="ratings.referral",
            ),
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("study", "Study"),
                            ("retest", "Retest"),
                            ("judge_flagged", "Judge Flagged"),
                        ],
                        default="study",
                        max_length=15,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("rating", "Rating"),
                            ("third", "Third"),
                            ("delphi", "Delphi"),
                            ("decision", "Decision"),
                            ("resolved", "Resolved"),
                            ("unfinished", "Unfinished"),
                            ("excluded", "Excluded"),
                        ],
                        default="rating",
                        max_length=12,
                    ),
                ),
                ("state_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("needed", models.PositiveSmallIntegerField()),
                ("ref", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("resolution_number", models.PositiveSmallIntegerField(default=0)),
                ("discussed", models.BooleanField(default=False)),
                ("recheck", models.BooleanField(default=False)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.case",
                    ),
                ),
                (
                    "response",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "versus",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Resolution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveSmallIntegerField()),
                ("how", models.CharField(blank=True, max_length=10)),
                ("scores", models.JSONField()),
                ("ways", models.JSONField()),
                ("raters", models.PositiveSmallIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "review",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="resolutions",
                        to="ratings.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DelphiRound",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("about", models.JSONField()),
                ("void", models.JSONField(default=list)),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("invited_at", models.DateTimeField(null=True)),
                ("told_at", models.DateTimeField(null=True)),
                ("deadline", models.DateTimeField(null=True)),
                ("reminded_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("complete", "Everyone voted"),
                            ("deadline", "The deadline passed"),
                            ("closed", "It was closed before everyone had voted"),
                            ("void", "It was no longer needed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("notes", models.JSONField(default=list)),
                (
                    "review",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="ratings.review",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("scores", models.JSONField()),
                ("about", models.JSONField()),
                ("participants", models.TextField()),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "recorded_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="ratings.review",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="assignment",
            name="review",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="assignments",
                to="ratings.review",
            ),
        ),
        migrations.CreateModel(
            name="Sight",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.case",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "response",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.response",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=20)),
                ("figures", models.JSONField(null=True)),
                ("asked_at", models.DateTimeField(null=True)),
                ("taken_at", models.DateTimeField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TrainingItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("case", models.TextField()),
                ("response", models.TextField()),
                ("versus", models.TextField(blank=True)),
                ("criteria", models.TextField(blank=True)),
                ("reference", models.JSONField()),
                ("explanation", models.TextField(blank=True)),
                ("is_example", models.BooleanField(default=False)),
                ("is_removed", models.BooleanField(default=False)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="TrainingAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempt", models.PositiveSmallIntegerField()),
                ("answers", models.JSONField()),
                ("seconds", models.FloatField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="ratings.trainingitem",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Guess",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("options", models.PositiveSmallIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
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
                    "system",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.system",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("member"), models.F("response"), name="one_guess_each"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Rating",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveSmallIntegerField(default=1)),
                ("submission", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("answers", models.JSONField()),
                ("comments", models.JSONField(default=dict)),
                ("protocol_number", models.PositiveIntegerField()),
                ("seconds", models.FloatField(null=True)),
                ("counted", models.BooleanField(default=True)),
                ("is_imported", models.BooleanField(default=False)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ratings",
                        to="ratings.assignment",
                    ),
                ),
                (
                    "entered_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("entered_by__isnull", False)),
                        fields=["entered_by"],
                        name="entered_by_staff",
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        models.F("assignment"), models.F("version"), name="one_rating_per_version"
                    )
                ],
            },
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                fields=["study", "state", "purpose", "state_since", "ref"], name="reviews_by_state"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                models.F("study"), condition=models.Q(("recheck", True)), name="decisions_to_review"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("versus__isnull", False)),
                fields=["versus"],
                name="reviews_of_pairs",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                models.F("response"),
                models.F("purpose"),
                condition=models.Q(("versus", None)),
                name="one_review_per_response",
            ),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                models.F("response"),
                models.F("versus"),
                models.F("purpose"),
                name="one_review_per_pair",
            ),
        ),
        migrations.AddConstraint(
            model_name="resolution",
            constraint=models.UniqueConstraint(
                models.F("review"), models.F("version"), name="one_resolution_per_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="delphiround",
            constraint=models.UniqueConstraint(
                models.F("review"), models.F("number"), name="one_round_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="delphiround",
            constraint=models.UniqueConstraint(
                models.F("review"), condition=models.Q(("ending", "")), name="one_open_round"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["member", "state", "round", "position"], name="a_members_list"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["member", "state", "due_at"], name="overdue_work"),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("review"),
                models.F("round"),
                models.F("member"),
                condition=models.Q(("state__in", ["waiting", "done"])),
                name="no_double_rating",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                models.F("review"),
                models.F("round"),
                models.F("slot"),
                condition=models.Q(("state__in", ["waiting", "done"])),
                name="no_surplus_rater",
            ),
        ),
        migrations.AddConstraint(
            model_name="snapshot",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_snapshot_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="traininganswer",
            constraint=models.UniqueConstraint(
                models.F("member"),
                models.F("attempt"),
                models.F("item"),
                name="one_answer_per_attempt",
            ),
        ),
    ]
