import json
import threading
from datetime import datetime
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from werkzeug import Request, Response
from werkzeug.serving import make_server

from pulumi_gcp_steady.providers.cloud import credentials
from pulumi_gcp_steady.providers.cloud.settings import Settings
from pulumi_gcp_steady.providers.fields.route import RouteError
from tests.api.cloud import CLUSTER, DATAPROC, TOKEN, VM

FEDERATION = {
    "audience": "//iam.example/pool",
    "serviceAccountEmail": "ci@example.com",
    "identityToken": "a-jwt",
}


@pytest.fixture(scope="module")
def private_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


@pytest.fixture(scope="module")
def pem(private_key):
    formats = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return private_key.private_bytes(*formats).decode()


@pytest.fixture
def iam(cloud, private_key, pem, tmp_path, monkeypatch):
    """IAM's token service over TLS, which google-auth insists on. Yields who asked it for what."""
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "loopback")])
    certificate = (
        x509.CertificateBuilder(
            name, name, private_key.public_key(), 1, datetime(2020, 1, 1), datetime(2099, 1, 1)
        )
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), critical=False)
        .sign(private_key, hashes.SHA256())
    )
    (tmp_path / "iam.crt").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (tmp_path / "iam.key").write_text(pem)
    asked = []

    @Request.application
    def issue(request):
        asked.append((request.headers["Authorization"], request.json))
        account = request.path.rpartition("/")[2].removesuffix(":generateAccessToken")
        return Response(
            json.dumps({"accessToken": f"token-of-{account}", "expireTime": "2099-01-01T00:00:00Z"})
        )

    server = make_server("127.0.0.1", 0, issue, ssl_context=(tmp_path / "iam.crt", tmp_path / "iam.key"))
    thread = threading.Thread(target=server.serve_forever, args=(0.02,))
    thread.start()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "iam.crt"))
    cloud.settings["iam_credentials_custom_endpoint"] = f"https://127.0.0.1:{server.port}/v1/"
    yield asked
    server.shutdown()
    thread.join()


@pytest.fixture
def key(cloud, pem):
    def text(account, **extra):
        info = {"type": "service_account", "project_id": "demo-project", "client_email": account}
        return json.dumps({**info, "private_key": pem, "token_uri": cloud.token_uri, **extra})

    return text


def first_call(cloud, target=CLUSTER, **settings):
    cloud.clear_requests()
    cloud.observe(target, **{"access_token": None, **settings})
    return next(request for request in cloud.requests if request.method == "GET")


def test_each_source_beats_the_ones_after_it(cloud, key, monkeypatch, tmp_path):
    cloud.cluster()
    (tmp_path / "default.json").write_text(key("default"))
    (tmp_path / "key.json").write_text(key("from-file"))
    for variable, value, token in [
        ("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "default.json"), cloud.token_for("default")),
        ("GCLOUD_KEYFILE_JSON", key("third"), cloud.token_for("third")),
        ("GOOGLE_CLOUD_KEYFILE_JSON", str(tmp_path / "key.json"), cloud.token_for("from-file")),
        ("GOOGLE_CREDENTIALS", key("first"), cloud.token_for("first")),
        ("GOOGLE_OAUTH_ACCESS_TOKEN", "from-the-environment", "from-the-environment"),
    ]:
        monkeypatch.setenv(variable, value)
        assert first_call(cloud).token == token
    assert first_call(cloud, credentials=key("configured")).token == cloud.token_for("configured")
    (tmp_path / "token").write_text("from-a-file\n")
    assert first_call(cloud, access_token=str(tmp_path / "token")).token == "from-a-file"


def test_impersonation_wraps_a_token_or_a_key(cloud, key, iam, monkeypatch):
    cloud.cluster()
    monkeypatch.setenv("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "env@example.com")
    assert first_call(cloud, credentials=key("source")).token == "token-of-env@example.com"
    assert iam[-1][0] == f"Bearer {cloud.token_for('source')}"
    call = first_call(
        cloud,
        access_token=TOKEN,
        impersonate_service_account="deploy@example.com",
        impersonate_service_account_delegates='["a@example.com", "b@example.com"]',
        scopes=["https://www.googleapis.com/auth/compute"],
    )
    source, asked = iam[-1]
    assert (source, call.token) == (f"Bearer {TOKEN}", "token-of-deploy@example.com")
    assert asked["delegates"] == [f"projects/-/serviceAccounts/{name}@example.com" for name in "ab"]
    assert asked["scope"] == ["https://www.googleapis.com/auth/compute"]


@pytest.mark.parametrize("spelling", [FEDERATION, json.dumps(FEDERATION)])
def test_federation_beats_the_environment_and_skips_impersonation(cloud, monkeypatch, spelling):
    monkeypatch.setenv("GOOGLE_OAUTH_ACCESS_TOKEN", TOKEN)
    settings = Settings(
        {"external_credentials": spelling, "impersonate_service_account": "other@example.com"}
    )
    identity = credentials.load(settings, secrets := set())
    assert identity.service_account_email == "ci@example.com"
    assert identity.retrieve_subject_token(None) == "a-jwt"
    assert secrets == {"a-jwt"}


@pytest.mark.parametrize(
    ("settings", "environment", "expected"),
    [
        ({"billing_project": "bill"}, {}, [None] * 3),
        ({"user_project_override": "true"}, {}, ["demo-project", None, "demo-project"]),
        (
            {"user_project_override": True, "billing_project": "bill"},
            {"GOOGLE_CLOUD_QUOTA_PROJECT": "q"},
            ["bill"] * 3,
        ),
        ({}, {"USER_PROJECT_OVERRIDE": "true", "GOOGLE_BILLING_PROJECT": "bill"}, ["bill"] * 3),
        ({"user_project_override": False}, {"USER_PROJECT_OVERRIDE": "true"}, [None] * 3),
        ({}, {"GOOGLE_CLOUD_QUOTA_PROJECT": "q"}, ["q"] * 3),
    ],
)
def test_quota_project(cloud, monkeypatch, settings, environment, expected):
    cloud.cluster()
    cloud.dataproc()
    cloud.vm()
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    calls = [first_call(cloud, target, access_token=TOKEN, **settings) for target in (CLUSTER, DATAPROC, VM)]
    assert [call.headers.get("X-Goog-User-Project") for call in calls] == expected


def test_every_call_carries_the_reason_and_the_quota_project(cloud):
    cloud.dataproc()
    field = "cluster_config.lifecycle_config.idle_stop_ttl"
    values = {"cluster_config": {"lifecycle_config": {"idle_stop_ttl": "900s"}}}
    settings = {"request_reason": "ticket 7", "user_project_override": True, "billing_project": "bill"}
    cloud.run(DATAPROC, "dataproc-update", field, values, **settings)
    headers = {
        (call.headers["X-Goog-Request-Reason"], call.headers["X-Goog-User-Project"])
        for call in cloud.requests
    }
    assert headers == {("ticket 7", "bill")}


def test_endpoints_lose_their_version_and_beat_the_universe(cloud, monkeypatch):
    monkeypatch.setenv("GOOGLE_DATAPROC_CUSTOM_ENDPOINT", "https://proxy.example/dataproc/v1/")
    settings = Settings(
        {"universe_domain": "example.org", "compute_custom_endpoint": "http://c/compute/beta/"}
    )
    assert [settings.host(service) for service in ("container", "dataproc", "compute")] == [
        "https://container.example.org",
        "https://proxy.example/dataproc",
        "http://c",
    ]


def test_instance_groups_are_not_looked_up_elsewhere_than_a_redirected_gke(cloud):
    cloud.cluster()
    assert "node_count" not in cloud.observe(CLUSTER, compute_custom_endpoint=None)["node_pools"][0]


def test_durations_are_read_as_go_writes_them():
    assert Settings({"request_timeout": "1m30.5s"}).seconds("request_timeout", 120) == 90.5
    with pytest.raises(RouteError, match="request_timeout"):
        Settings({"request_timeout": "soon"}).seconds("request_timeout", 120)


def test_a_rejected_token_is_named_but_not_shown(cloud):
    cloud.cluster()
    cloud.emulator.tokens = {"another"}
    with pytest.raises(RouteError, match="expired or is invalid") as caught:
        cloud.observe(CLUSTER)
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"credentials": '{"private_key": "hunter2'}, "neither valid JSON"),
        ({"credentials": '{"type": "service_account", "private_key": "hunter2"}'}, "usable"),
        ({"credentials": '{"universe_domain": "example.org"}'}, "example.org"),
        ({"access_token": "hunter2\nhunter2"}, "neither a token"),
        ({"external_credentials": {"identity_token": "hunter2"}}, "needs audience"),
    ],
)
def test_bad_credentials_are_not_quoted(cloud, settings, reason):
    with pytest.raises(RouteError, match=reason) as caught:
        first_call(cloud, **settings)
    assert "hunter2" not in str(caught.value)
    assert cloud.requests == []


def test_the_quota_project_of_a_credentials_file_is_not_sent(cloud):
    key = {
        "type": "authorized_user",
        "client_id": "a",
        "client_secret": "b",
        "refresh_token": "c",
        "quota_project_id": "theirs",
    }
    assert credentials.load(Settings({"credentials": json.dumps(key)}), set()).quota_project_id is None
