import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import studies.models.members
import studies.models.study


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True)),
                ("title", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("closed", "Closed"),
                            ("archived", "Archived"),
                        ],
                        default="draft",
                        max_length=10,
                    ),
                ),
                ("seed", models.PositiveIntegerField(default=studies.models.study.new_seed)),
                (
                    "plan_seed",
                    models.CharField(default=studies.models.study.new_plan_seed, max_length=32),
                ),
                ("document", models.JSONField()),
                ("protocol_hash", models.CharField(max_length=64)),
                ("protocol_number", models.PositiveIntegerField(default=0)),
                ("is_demo", models.BooleanField(default=False)),
                ("is_simulated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("launched_at", models.DateTimeField(null=True)),
                ("closed_at", models.DateTimeField(null=True)),
                ("unblinded_at", models.DateTimeField(null=True)),
                ("deleted_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("filename", models.CharField(max_length=255)),
                ("form", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[("preview", "Preview"), ("queued", "Queued"), ("done", "Done")],
                        default="preview",
                        max_length=10,
                    ),
                ),
                ("result", models.TextField(blank=True)),
                ("leased_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("path", models.TextField()),
                ("asked", models.JSONField(null=True)),
                ("answer", models.JSONField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("step", models.CharField(blank=True, max_length=300)),
                ("share_done", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seen_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="JobFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("field", models.TextField()),
                ("name", models.TextField()),
                ("data", models.BinaryField()),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="studies.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("is_admin", models.BooleanField(default=False)),
                ("is_coordinator", models.BooleanField(default=False)),
                ("is_rater", models.BooleanField(default=False)),
                ("is_panel", models.BooleanField(default=False)),
                ("is_imported", models.BooleanField(default=False)),
                ("key_since", models.DateTimeField(null=True)),
                ("group", models.CharField(blank=True, max_length=200)),
                (
                    "profession",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("physician", "Physician"),
                            ("pharmacist", "Pharmacist"),
                            ("nurse", "Nurse"),
                            ("patient", "Patient"),
                            ("other", "Other"),
                        ],
                        max_length=20,
                    ),
                ),
                ("specialties", models.JSONField(blank=True, default=list)),
                ("generalist_for", models.JSONField(blank=True, default=list)),
                ("years", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("cap", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "link_token",
                    models.CharField(
                        default=studies.models.members.new_link_token, max_length=40, unique=True
                    ),
                ),
                ("joined_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("invited_at", models.DateTimeField(null=True)),
                ("link_opened_at", models.DateTimeField(null=True)),
                ("removed_at", models.DateTimeField(null=True)),
                ("erased_at", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="member",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="studies.member",
            ),
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seed", models.PositiveIntegerField()),
                ("stratified_by", models.CharField(blank=True, max_length=300)),
                ("strata", models.JSONField()),
                ("undone", models.BooleanField(default=False)),
                ("drawn_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="samples",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProposedAmendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document", models.JSONField()),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Preparation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("glossary", models.JSONField(default=list)),
                ("listed", models.JSONField(default=list)),
                ("targets", models.JSONField(default=dict)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("searched_revision", models.PositiveIntegerField(default=0)),
                ("searching_until", models.DateTimeField(default=django.utils.timezone.now)),
                ("duplicates", models.JSONField(default=list)),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=200)),
                ("text", models.TextField(blank=True)),
                ("sections", models.JSONField(blank=True, default=dict)),
                ("withheld", models.JSONField(blank=True, default=dict)),
                ("reference", models.TextField(blank=True)),
                ("criteria", models.TextField(blank=True)),
                ("author", models.CharField(blank=True, max_length=254)),
                ("metadata", models.JSONField(blank=True, default=dict)),
                ("specialties", models.JSONField(blank=True, default=list)),
                ("medication", models.BooleanField(default=False)),
                (
                    "age_group",
                    models.CharField(
                        blank=True, choices=[("adult", "Adult"), ("child", "Child")], max_length=10
                    ),
                ),
                ("excluded_reason", models.CharField(blank=True, max_length=300)),
                ("needs_review", models.BooleanField(default=False)),
                ("dismissed", models.JSONField(blank=True, default=list)),
                ("fingerprint", models.CharField(blank=True, max_length=32)),
                ("declined", models.CharField(blank=True, max_length=32)),
                ("is_distinct", models.BooleanField(default=False)),
                ("draw", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", models.CharField(blank=True, max_length=20)),
                ("action", models.CharField(max_length=60)),
                ("subject", models.CharField(blank=True, max_length=100)),
                ("detail", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="System",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("letter", models.CharField(blank=True, max_length=4)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="systems",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Response",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("repeat", models.PositiveSmallIntegerField(default=1)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("answered", "Answered"),
                            ("truncated", "Truncated"),
                            ("refused", "Refused"),
                            ("filtered", "Filtered"),
                            ("empty", "Empty"),
                            ("no_sources", "No Sources"),
                            ("user_error", "User Error"),
                            ("failed", "Failed"),
                        ],
                        default="answered",
                        max_length=12,
                    ),
                ),
                ("original", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                ("citations", models.JSONField(blank=True, default=list)),
                ("author", models.CharField(blank=True, max_length=254)),
                ("excluded_reason", models.CharField(blank=True, max_length=300)),
                ("reformatted", models.BooleanField(default=False)),
                ("fingerprint", models.CharField(blank=True, max_length=32)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="studies.case",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="studies.study",
                    ),
                ),
                (
                    "system",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="responses",
                        to="studies.system",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("scopes", models.JSONField()),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                ("used_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadContent",
            fields=[
                (
                    "upload",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="studies.upload",
                    ),
                ),
                ("data", models.BinaryField()),
                ("dictionary", models.BinaryField(default=b"")),
            ],
        ),
        migrations.AddField(
            model_name="upload",
            name="member",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="studies.member"
            ),
        ),
        migrations.CreateModel(
            name="ProtocolVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("document", models.JSONField()),
                ("hash", models.CharField(max_length=64)),
                ("reason", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="studies.study",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("study"), models.F("number"), name="one_version_per_number"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("user"), name="one_member_per_user"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("code"), name="one_member_per_code"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=["study", "excluded_reason", "needs_review"], name="usable_cases"
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("code"), name="one_case_per_code"
            ),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["study", "at"], name="events_by_time"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["study", "action", "at"], name="events_by_action"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["member", "study", "action", "at"], name="events_by_member"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(
                condition=models.Q(("user__isnull", False)),
                fields=["user"],
                name="events_by_account",
            ),
        ),
        migrations.AddConstraint(
            model_name="system",
            constraint=models.UniqueConstraint(
                models.F("study"), models.F("name"), name="one_system_per_name"
            ),
        ),
        migrations.AddConstraint(
            model_name="system",
            constraint=models.UniqueConstraint(
                models.F("study"),
                models.F("letter"),
                condition=models.Q(("letter", ""), _negated=True),
                name="one_system_per_letter",
            ),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                condition=models.Q(("citations", []), _negated=True),
                fields=["system"],
                name="citing",
            ),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                condition=models.Q(("text", models.F("original")), _negated=True),
                fields=["study"],
                name="masked",
            ),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                condition=models.Q(("reformatted", True)), fields=["study"], name="edited"
            ),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                condition=models.Q(("text", "")), fields=["study"], name="without_text"
            ),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(fields=["system", "outcome"], name="outcomes_by_system"),
        ),
        migrations.AddIndex(
            model_name="response",
            index=models.Index(
                fields=["study", "outcome", "excluded_reason", "case"], name="ratable_responses"
            ),
        ),
        migrations.AddConstraint(
            model_name="response",
            constraint=models.UniqueConstraint(
                models.F("case"),
                models.F("system"),
                models.F("repeat"),
                name="one_response_per_repeat",
            ),
        ),
    ]
