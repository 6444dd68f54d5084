import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argray.corpus.text.sentences import LONGEST_SENTENCE, all_sentence_spans
from argray.corpus.text.stops import simple_stops, stops


def sentences(text, rule=stops):
    return [text[a:b] for a, b in all_sentence_spans(text, rule)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It is late.", "Go home!", "Why?"],
        ["no capitals here.", "none at all"],
        ["Dr. Smith paid 3.50 in the U.S. today.", "He left."],
        ["1. First point.", "It stands."],
        ['She said "stop."', "He did not."],
        ["Well... maybe not."],
        ["It is dear.", "The Dept. of Transp. says it costs approx. 5% less.", "Good."],
        ["Lund et al. [2019] found it, as Roe et al. (ICLR) did.", "So did Berg et al.", "They agree."],
        ["See Fig. 3 and No. 7 of Roe v. Wade.", "The answer is no.", "5 people came."],
        ["J. S. Mill and Susan B. Anthony chose Plan B.", "It failed."],
        ["We left at 5 p.m. on the dot.", "Bo left at 6 p.m.", "Ann stayed."],
        ["1) It is dear.", "2) It is slow."],
        ["I met Robert.", "he was late.", "again."],
        ["Try Amazon.Com, ASP.NET, node.js, x.org/a?The=1, Ann.Lund@x.org or frame.Sort() for a Ph.D."],
        ["Das kostet z.B. ca. 5 Euro.", "Öl ist teuer...", "Über Nacht."],
        ["शहर बहुत खर्च करता है।", "बसें सस्ती पड़ेंगी॥", "यह सच है |", "हाँ"],
        ["لماذا ننفق كل هذا؟", "الحافلات، في رأيي، أرخص.", "نعم"],
        ["شہر بہت خرچ کرتا ہے۔", "بسیں سستی ہوں گی۔"],
        ["Քաղաքը շատ է ծախսում։", "Ինչո՞ւ է այդպես:", "Այո"],
        ["Γιατί πληρώνουμε;", "Δεν ξέρω."],
        ["ከተማው ብዙ ያወጣል።", "မြို့က သုံးတယ်။", "ទីក្រុងចំណាយច្រើន។", "གྲོང་ཁྱེར།", "End"],
        ["เมืองของเราใช้เงินมากกับเครื่องขายตั๋ว", "รถเมล์ฟรีจะถูกกว่า"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize(
    "expected",
    [
        [
            "It buys machines.",
            "Free buses cost less (in 2019).",
            "They do!",
            "Why?",
            "because NTA.",
            "I said so.",
        ],
        ["We met in Leeds.", "Drivers came in 2019.", "Few stayed (one did.)", "Bo left."],
        ["it buys machines.", "free buses cost less.", "drivers agree"],
        ["他说「太贵了。」", "真的吗？！", "是３．５元!", "好"],
        ["버스는 무료다.", "그래서 좋다."],
    ],
)
def test_a_stop_needs_no_space_after_it(expected):
    assert sentences("".join(expected)) == expected


def test_the_first_releases_rule_is_kept():
    text = "It is approx. five.Dr. Lund paid. है। ठीक。好"
    assert sentences(text, rule=simple_stops) == ["It is approx.", "five.Dr. Lund paid.", "है। ठीक。", "好"]


@settings(derandomize=True)
@given(st.text('aB1 .?"\n…。है।', max_size=120))
def test_no_character_is_lost_or_doubled(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert all(sentence == sentence.strip() != "" for sentence in sentences(text))


@pytest.mark.parametrize("text", ["word " * 8000, "x" * 40_000])
def test_a_run_with_no_stop_is_cut(text):
    assert max(map(len, sentences(text))) <= LONGEST_SENTENCE
