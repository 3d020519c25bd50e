from studies.models.amendments import ProposedAmendment
from studies.models.audit import AuditEvent
from studies.models.cases import Case
from studies.models.jobs import Job, JobFile
from studies.models.members import Member
from studies.models.preparation import Preparation, Sample, Upload, UploadContent
from studies.models.responses import Response, System
from studies.models.study import ProtocolVersion, Study
from studies.models.tokens import Token

__all__ = [
    "AuditEvent",
    "Case",
    "Job",
    "JobFile",
    "Member",
    "Preparation",
    "ProposedAmendment",
    "ProtocolVersion",
    "Response",
    "Sample",
    "Study",
    "System",
    "Token",
    "Upload",
    "UploadContent",
]
