import random

from argray.tasks.pairs.cross_encoder.inputs import ArgumentSpan, Block, Side, compose, sides
from argray.tasks.pairs.data.hard_samples import SHAPES, hard_sides, shapes_for
from argray.tasks.pairs.settings import ReadingSettings

TEXT = "Trams are cheap to run.\n\nMy cat sleeps all day. They are not worth it. Buses cost much more to run."
PAPER = ReadingSettings(neighbours=False, blocks=2, block_tokens=8, max_tokens=512)


def argument(text, context=TEXT):
    return ArgumentSpan(context, (context.index(text), context.index(text) + len(text)))


def test_the_paper_reads_the_most_similar_blocks_in_their_own_order(embedder):
    asked = argument("Buses cost much more to run.")
    side = sides([asked], embedder, PAPER)[asked]
    assert [block.text for block in side.blocks] == [asked.text, "Trams are cheap to run."]
    assert compose(side, Side("No.", 2, ()), PAPER) == (
        f"{asked.text} Trams are cheap to run. {asked.text}",
        "No.",
    )


def test_neighbours_come_first_and_the_argument_is_not_repeated(embedder):
    asked = argument("They are not worth it.")
    side = sides([asked], embedder, PAPER.model_copy(update={"neighbours": True}))[asked]
    assert {block.text for block in side.blocks} == {"My cat sleeps all day.", "Buses cost much more to run."}


def test_a_small_context_is_not_spent_on_a_copy_of_the_argument(embedder):
    asked, small = argument("Buses cost much more to run."), {"repeat_argument": False, "blocks": 1}
    settings = PAPER.model_copy(update=small)
    side = sides([asked], embedder, settings)[asked]
    assert compose(side, Side("No.", 2, ()), settings)[0] == f"{asked.text} | Trams are cheap to run."


def test_hard_samples_shrink_with_the_context():
    assert shapes_for(6, 42) == shapes_for(16, 16) == list(SHAPES)
    assert shapes_for(2, 24) == [(2, 28), (2, 24), (3, 14)]


def test_the_least_similar_blocks_go_first_and_the_reply_is_never_cut_off():
    quotation = Side("q", 1, [Block(9, "best", 4), Block(0, "second", 4), Block(5, "worst", 4)])
    reply = Side("r", 1, [Block(0, "only", 4)])
    assert compose(quotation, reply, PAPER.model_copy(update={"max_tokens": 18})) == (
        "q second best",
        "r only",
    )
    assert compose(quotation, reply, PAPER.model_copy(update={"max_tokens": 6})) == ("q", "r")


def test_hard_samples_move_the_class_ratio_to_one_in_two(embedder):
    context = " ".join(f"This is sentence number {n} of a long comment." for n in range(80))
    reply, side = argument("This is", context), Side("This is", 2, ())
    made = [list(hard_sides(reply, side, n == 0, embedder.tokenizer, random.Random(n))) for n in range(5)]
    assert (1 + len(made[0]), sum(1 + len(each) for each in made[1:])) == (4, 8)
    assert [(len(each.blocks), max(block.tokens for block in each.blocks)) for each in made[0]] == [
        (4, 60),
        (5, 50),
        (8, 30),
    ]
    assert {each.argument for some in made for each in some} == {"This is"}
