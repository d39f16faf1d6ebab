"""Failures, in the shape in which Google's APIs report them."""

from sandbox.emulator.documents import Json

# HTTP status -> the canonical code and the legacy reason that usually go with it.
_USUAL = {
    400: ("INVALID_ARGUMENT", "badRequest"),
    401: ("UNAUTHENTICATED", "authError"),
    403: ("PERMISSION_DENIED", "forbidden"),
    404: ("NOT_FOUND", "notFound"),
    409: ("ALREADY_EXISTS", "alreadyExists"),
    412: ("FAILED_PRECONDITION", "conditionNotMet"),
    429: ("RESOURCE_EXHAUSTED", "rateLimitExceeded"),
    501: ("UNIMPLEMENTED", "notImplemented"),
    503: ("UNAVAILABLE", "backendError"),
    504: ("DEADLINE_EXCEEDED", "backendError"),
}


class ApiError(Exception):
    def __init__(
        self, status: int, message: str, *, code: str = "", reason: str = "", error_info: str = ""
    ) -> None:
        super().__init__(message)
        usual_code, usual_reason = _USUAL.get(status, ("INTERNAL", "internalError"))
        self.status = status
        self.message = message
        self.code = code or usual_code
        self.reason = reason or usual_reason
        self.error_info = error_info

    def body(self, api: str) -> Json:
        # Recorded: Compute leaves out `status`, and Dataproc leaves out `errors`.
        error: Json = {"code": self.status, "message": self.message}
        if api != "dataproc":
            error["errors"] = [{"domain": "global", "message": self.message, "reason": self.reason}]
        if api != "compute":
            error["status"] = self.code
        if self.error_info:
            error["details"] = [
                {
                    "@type": "type.googleapis.com/google.rpc.ErrorInfo",
                    "reason": self.error_info,
                    "domain": f"{api}.googleapis.com",
                }
            ]
        return {"error": error}


class Unmodelled(ApiError):
    """Something that the real API may well accept, but the emulator does not model."""

    def __init__(self, what: str) -> None:
        super().__init__(501, f"The emulator does not model {what}.")


def invalid(message: str) -> ApiError:
    return ApiError(400, message)


def failed_precondition(message: str, error_info: str = "") -> ApiError:
    return ApiError(
        400, message, code="FAILED_PRECONDITION", reason="failedPrecondition", error_info=error_info
    )


def busy(api: str, resource_id: str, operation: str) -> ApiError:
    """Documented for GKE and Compute; assumed for Dataproc."""
    if api == "container":
        message = f"Cluster is running incompatible operation {operation}."
        return failed_precondition(message, "CLUSTER_ALREADY_HAS_OPERATION")
    if api == "compute":
        return ApiError(400, f"The resource '{resource_id}' is not ready", reason="resourceNotReady")
    return failed_precondition(f"Cluster {resource_id} has another operation pending: {operation}")


def stale(api: str) -> ApiError:
    """Documented: 412 for a Compute fingerprint, ABORTED for a GKE etag."""
    if api == "compute":
        return ApiError(412, "Supplied fingerprint does not match current fingerprint.")
    return ApiError(409, "The etag does not match the current one.", code="ABORTED", reason="aborted")


def rpc_status(http_status: int, message: str) -> Json:
    """The `error` of a failed GKE or Dataproc operation."""
    codes = {400: 3, 403: 7, 404: 5, 409: 10, 429: 8, 503: 14}
    return {"code": codes.get(http_status, 13), "message": message}
