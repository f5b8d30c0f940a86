import pytest

from itmd.message.domains import own_labels, registrable_domain


@pytest.mark.parametrize(
    ("host", "domain", "labels"),
    [
        ("example.org", "example.org", "example"),
        ("news.example.co.uk.", "example.co.uk", "news example"),
        ("a.b.shop.example", "shop.example", "a b shop"),
        ("ada.github.io", "ada.github.io", "ada"),
        ("shop.xn--55qx5d.cn", "shop.公司.cn", "shop"),
        ("xn--!.example", "xn--!.example", "xn--!"),
        ("gov.uk", "", "gov"),
        ("localhost", "", ""),
        ("", "", ""),
    ],
)
def test_what_was_registered(host, domain, labels):
    assert registrable_domain(host) == domain
    assert own_labels(host) == labels.split()
