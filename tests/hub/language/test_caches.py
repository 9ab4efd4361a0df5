import gc

from roomtone_hub.language.free_text import WrittenWord, written_words
from roomtone_hub.support.words import name_key
from tests.kit.text_home import dry


def test_no_cache_of_words_keeps_the_sentences_that_they_came_from():
    responder = dry()
    for text in ("add zorbium to the shopping list", "remind me in 3 days to water zorbium"):
        assert responder.plan(text, "kitchen").is_whole
    name_key(written_words("call zorbium")[-1])
    responder.plan("what time is it", "kitchen")

    gc.collect()
    kept = {one.source.string for one in gc.get_objects() if type(one) is WrittenWord}
    assert not [text for text in kept if "zorbium" in text]
