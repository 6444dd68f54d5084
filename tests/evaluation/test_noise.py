import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argray.errors import UserError
from argray.evaluation.noise import Noise
from argray.evaluation.noise_settings import NOISES, Condition, RobustnessSettings
from argray.evaluation.noise_words import words_changed

LONG = "\n\n".join(" ".join(f"Word{line}x{at}," for at in range(100)) for line in range(4))
TEXTS = st.text(st.sampled_from("abcdEF.,!' \n\u2028\x1c\ud83d😀İ"), max_size=60)


def noise(kind, strength, id="row", seed=0):
    return Noise(Condition(kind, strength), seed, id)


@pytest.mark.parametrize("kind", NOISES)
@pytest.mark.parametrize("text", ["", " \n", "Absolutely!", " Absolutely! "])
def test_empty_and_one_word_texts_pass_through(kind, text):
    assert noise(kind, 1).text(text, "premise") == text


@pytest.mark.parametrize("kind", ["crop", "delete", "keyboard"])
@pytest.mark.parametrize("strength", [0.1, 0.5])
def test_the_strength_is_the_share_of_words_changed_even_past_ten_words(kind, strength):
    changed, total = words_changed(LONG, noise(kind, strength).text(LONG, "premise"))
    assert changed / total == pytest.approx(strength, abs=0.005)


def test_swapping_keeps_every_word_and_line_break():
    noisy = noise("swap", 0.3).text(LONG, "premise")
    assert noisy != LONG and sorted(noisy.split()) == sorted(LONG.split())
    assert [len(paragraph.split()) for paragraph in noisy.split("\n\n")] == [100] * 4


def test_deleting_keeps_paragraphs_apart():
    paragraphs = noise("delete", 0.9).text(LONG, "premise").split("\n\n")
    assert [{word[4] for word in each.split()} for each in paragraphs] == [{"0"}, {"1"}, {"2"}, {"3"}]


def test_lower_case():
    assert noise("lowercase", 1).text("No — it's “FINE”.\n\nReally?", "premise") == "no its fine\n\nreally"


@given(st.sampled_from(list(NOISES)), st.sampled_from([0.01, 0.4, 1]), TEXTS, TEXTS, TEXTS)
def test_an_argument_is_noised_once_and_found_at_its_new_span(kind, strength, before, argument, after):
    row = noise(kind, strength)
    context, (start, end) = row.in_context(
        before + argument + after, (len(before), len(before + argument)), "q"
    )
    assert context[start:end] == (argument if kind == "off-topic" else row.text(argument, "q"))
    assert bool(context[start:end].strip()) == bool(argument.strip())


def test_an_off_topic_paragraph_is_added_whole():
    paragraphs = noise("off-topic", 0.2).text(LONG, "premise").split("\n\n")
    (added,) = [each for each in paragraphs if each not in LONG]
    paragraphs.remove(added)
    assert "\n\n".join(paragraphs) == LONG and 80 <= len(added.split()) < 100


@pytest.mark.parametrize("kind", ["swap", "crop", "delete", "keyboard", "off-topic"])
def test_noise_follows_seed_and_id_and_leaves_the_global_generator_alone(kind):
    first = noise(kind, 0.3).text(LONG, "premise")
    random.seed(1)
    state = random.getstate()
    assert noise(kind, 0.3, id="other").text(LONG, "premise") != first
    assert noise(kind, 0.3, seed=1).text(LONG, "premise") != first
    assert noise(kind, 0.3).text(LONG, "premise") == first
    assert random.getstate() == state


def test_a_share_of_rows_is_struck():
    half, most = (
        {id for id in range(400) if noise("no-context", strength, str(id)).strikes("no-context")}
        for strength in (0.5, 0.8)
    )
    assert 170 < len(half) < 230 and half < most


@given(*[st.lists(st.sampled_from("abc"), max_size=12)] * 2)
def test_changed_words_against_the_whole_table(old, new):
    table = [[0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, ours in enumerate(old):
        for j, theirs in enumerate(new):
            table[i + 1][j + 1] = max(table[i][j] + (ours == theirs), table[i][j + 1], table[i + 1][j])
    total = max(len(old), len(new))
    assert words_changed(" ".join(old), " ".join(new)) == (total - table[-1][-1], total)


def test_names_are_spelt_out_once():
    settings = RobustnessSettings.parse({"noise": ["swap@.30", "swap", "no-context@1.0"]})
    assert settings.noise == ["swap@0.3", "swap@0.1", "swap@0.5", "no-context@1"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [("typo", "there are: least"), ("swap@", "a number"), ("swap@30", "at most 1"), ("swap@nan", "above 0")],
)
def test_a_bad_name_is_explained(name, cause):
    with pytest.raises(UserError, match=cause):
        RobustnessSettings.parse({"noise": name})
