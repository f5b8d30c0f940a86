import pytest

from itmd.sorting.asking.names import name_for_list


@pytest.mark.parametrize(
    ("list_id", "subjects", "name"),
    [
        ("rust-lang.example.org", [], "rust-lang"),
        ("dev.lists.orchard.example", [], "orchard-dev"),
        ("ilug.linux.example", ["Re: [ILUG] sound", "[ILUG] disks", "hello"], "ILUG"),
        ("kernel.example.org", ["[PATCH] one", "[PATCH] two"], "kernel"),
        ("8f3a9c0d1e2b4a5c.4711.list-id.example.net", [], None),
        ("users", [], None),
        ("spam.example.org", [], None),
    ],
)
def test_a_list_gets_a_good_name_or_none(list_id, subjects, name):
    assert name_for_list(list_id, subjects) == name
