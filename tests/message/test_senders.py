import pytest

from itmd.kinds import Kind
from itmd.message.kinds.recognise import kind_of
from itmd.message.parse import parse
from itmd.message.senders import firm_key, stream_of


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        (("a1@mail.shop.example", "Shop"), ("b2@news.shop.example", "SHOP!"), True),
        (("bounce-17@shop.example", ""), ("bounce-4711+x@shop.example", ""), True),
        (("n@chat.example", "Ada via Chat"), ("n@chat.example", "Bo via Chat"), True),
        (("n@platform.example", "Elm School"), ("n@platform.example", "Oak Gym"), False),
        (("n@shop.co.uk", "Shop"), ("n@other.co.uk", "Shop"), False),
    ],
)
def test_a_firm_is_its_domain_and_its_name(one, other, is_same):
    assert (firm_key(*one) == firm_key(*other)) is is_same


def test_a_shops_adverts_and_receipts_are_two_streams_and_its_receipts_and_parcels_one():
    advert, receipt, parcel = (
        stream_of("a@shop.example", "Shop", "", kind, False) for kind in (Kind.PROMOTION, Kind.RECEIPT, Kind.SHIPPING)
    )
    assert advert != receipt == parcel


def test_two_people_of_one_name_are_two_senders():
    assert len({stream_of(f"{local}@mail.example", "Ada", "", Kind.PERSONAL, False) for local in "ab"}) == 2


def test_a_list_that_puts_its_own_address_in_from_is_one_stream():
    head = "From: Ada via dev <dev@lists.example>\nTo: dev@lists.example\nList-Id: <dev.lists.example>\n"
    assert kind_of(parse(f"{head}Subject: Meeting notes\n\nSeven people attended.".encode())) is Kind.LIST
