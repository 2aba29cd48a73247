"""Certificates for servers on loopback."""

import subprocess

FOR_LOOPBACK = ("-addext", "subjectAltName=IP:127.0.0.1")


def make_certificate(folder, name, *options):
    """Writes NAME.pem and NAME.pem.key. It signs itself, unless the options name an authority."""
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-days", "2", "-subj", f"/CN=test {name}", "-keyout", f"{name}.pem.key",
         "-out", f"{name}.pem", *options], cwd=folder, check=True, capture_output=True)
