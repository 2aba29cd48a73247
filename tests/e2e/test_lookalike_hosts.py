"""Names that resemble loopback. Every request goes to our own mcpkeep; only its headers vary."""

import pytest


@pytest.mark.parametrize("header, prefix", [("Host", ""), ("Origin", "http://")])
def test_a_name_that_begins_like_a_loopback_address_is_foreign(box, header, prefix):
    service = box.serve({})
    expected = {
        "127.0.0.2": 200,
        "127.0.0.example": 403,
        "127.a.site.example:7427": 403,
        "127.example": 403,
    }
    assert {
        name: service.request("GET", "/tools", headers={header: prefix + name}).status
        for name in expected
    } == expected
