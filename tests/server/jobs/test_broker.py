"""Certificate verification for `rediss://`, against a Redis with a self-signed certificate for 127.0.0.1."""

import subprocess

import pytest

from epicarta.server.jobs import broker
from tests.support.servers import find_free_port, run_redis


@pytest.fixture(scope="module")
def certificate_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("tls")
    key_options = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem"
    subject_options = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = f"openssl req -x509 {key_options} {subject_options} -out certificate.pem"
    subprocess.run(command.split(), cwd=directory, check=True, capture_output=True)
    return directory / "certificate.pem"


@pytest.fixture(scope="module")
def tls_port(certificate_path):
    port = find_free_port()
    options = f"--tls-port {port} --tls-cert-file certificate.pem --tls-key-file key.pem --tls-auth-clients no"
    with run_redis(0, certificate_path.parent, *options.split()):
        yield port


@pytest.mark.parametrize(
    "url_template",
    ["rediss://127.0.0.1:{port}/0", "rediss://localhost:{port}/0?ssl_ca_certs={certificate_path}"],
    ids=["untrusted-issuer", "wrong-host-name"],
)
def test_invalid_certificate_is_rejected(tls_port, certificate_path, monkeypatch, url_template):
    url = url_template.format(port=tls_port, certificate_path=certificate_path)
    monkeypatch.setenv("EPICARTA_BROKER", url)
    with pytest.raises(ConnectionError):
        broker.send_task(broker.DATE_TASK)
    with pytest.raises(ConnectionError):
        broker.RedisJobStore(url).get("key")


def test_trusted_certificate_is_accepted(tls_port, certificate_path, monkeypatch):
    url = f"rediss://127.0.0.1:{tls_port}/0?ssl_ca_certs={certificate_path}"
    monkeypatch.setenv("EPICARTA_BROKER", url)
    broker.send_task(broker.DATE_TASK)
    assert broker.RedisJobStore(url).get("key") is None
