import pytest

from itmd.sorting.telling_words import is_telling


@pytest.mark.parametrize("term", ["although", "ausserdem", "cependant", "который", "如果", "wrote"])
def test_stop_words_tell_nothing(term):
    assert not is_telling(term)


@pytest.mark.parametrize("term", ["bill", "order", "car", "microsoft", "viagem", "работа", "会议"])
def test_words_that_could_name_a_folder_are_no_stop_words(term):
    assert is_telling(term)
