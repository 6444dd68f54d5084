"""Tables that give their parents in part, by path or not at all, and ids that repeat."""

import pytest

from argray.errors import UserError
from tests.corpus.forum import ANSWER, CLAIM, OPENING, Read, comment, post, rows, write_files, write_lines

CHAIN = {"B": "A", "C": "B"}
TWO_CHAINS = CHAIN | {"E": "D", "F": "E"}


@pytest.fixture
def read(tmp_path):
    def read(*texts, **settings):
        return Read(write_files(tmp_path, {f"{n}.csv": text for n, text in enumerate(texts)}), **settings)

    return read


FLAT = rows(
    "id thread_id author text",
    (9, "t", "ann", OPENING),
    (10, "t", "bo", ANSWER),
    (11, "t", "cy", f"[quote=bo]{ANSWER}[/quote]Wrong.\n[quote]{CLAIM}[/quote]Right."),
    (12, "t", "di", "[quote]These words are from a newspaper of last week.[/quote]News."),
    (13, "t", "ed", "[quote=cy;11]I edited this out[/quote]Named."),
)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("more", [{}, {"parent_id": ""}, {"parent_id": 0}])
def test_in_a_flat_forum_a_reply_answers_what_it_quotes_or_else_the_post(read, order, more):
    found = read([row | more for row in FLAT[::order]])
    assert {each.id: (each.kind, each.parent_id, each.parent_source) for each in found.messages} == {
        "9": ("post", None, None),
        "10": ("comment", "9", "opening_post"),
        "11": ("comment", "10", "quote"),
        "12": ("comment", "9", "opening_post"),
        "13": ("comment", "11", "quote"),
    }
    assert [quote[2:] for quote in found.by_id["11"].quotes] == [("10", None), ("9", None)]


def test_a_quote_of_another_message_leaves_a_given_parent_as_it_is(tmp_path):
    items = [post(text=OPENING), comment("a", text=ANSWER), comment("b", "t1_a", f"> {CLAIM}\n\nRight.")]
    reply = Read(write_lines(tmp_path / "dump", items)).by_id["t1_b"]
    assert (reply.parent_id, reply.parent_source, reply.quotes[0].of) == ("t1_a", "given", "t3_p")


def test_nobody_answers_a_later_message(read):
    found = read(rows("id thread_id text", (1, 1, "A"), (2, 1, f"> {CLAIM}\n\nB"), (3, 1, f"C. {CLAIM}")))
    assert found.answers() == {"B": "A", "C": "A"}


@pytest.mark.parametrize(
    "text",
    [
        "thread_id,author,text\n5,x,A\n5,y,B\n5,z,C\n",
        "id,thread_id,text\nzz,5,A\nkk,5,B\naa,5,C\n",
        "id,thread_id,text,created\n1,5,C,2024-01-03\n2,5,B,2024-01-02\n3,5,A,2024-01-01\n",
        "id,thread_id,text,title\n1,5,B,\n2,5,C,\n3,5,,A\n",
        "id,thread_id,text\nx,p,B\np,p,A\ny,p,C\n",
        "id,thread_id,text\n1,2,A\n2,2,B\n3,2,C\n",
        "id,thread_id,parent_id,text\n1,2,,A\n2,2,1,B\n3,2,1,C\n",
        "id,thread_id,parent_id,text\n1,t,,A\n2,t,t,B\n3,t,t,C\n",
        "post_id,topic_id,username,content\n1,7,x,A\n2,7,y,B\n3,7,z,C\n",
    ],
    ids=range(9),
)
def test_which_message_opens_a_thread(read, text):
    assert read(text).answers() == {"B": "A", "C": "A"}


def test_a_deleted_opening_post_is_not_replaced_by_a_reply(read):
    found = read("id,thread_id,text\n1,5,[deleted]\n2,5,B\n3,5,C\n")
    assert (found.answers(), found.noted) == ({"B": None, "C": None}, {"missing_parents": 2})


def test_comments_with_no_table_of_their_posts_do_not_answer_the_first_of_them(read):
    assert read("id,video_id,text\n1,v,B\n2,v,C\n").answers() == {"B": None, "C": None}


def test_parents_under_another_name_are_not_passed_over_for_a_flat_forum(read):
    text = "id,thread_id,answers,text\n1,5,,A\n2,5,1,B\n3,5,2,C\n"
    with pytest.raises(UserError, match=r"no column called parent_id.*answers.*--parent-column"):
        read(text)
    assert read(text, parent_column="answers").answers() == CHAIN
    assert read(text, parent_column="").answers() == {"B": "A", "C": "A"}


@pytest.mark.parametrize("none", ["root", "FORUM_TOP", "00000000-0000", "0.0"])
@pytest.mark.parametrize("threads", ["", "thread_id"])
def test_a_placeholder_starts_a_thread_each_time(read, none, threads):
    lines = f"s,1,{none},A\ns,2,1,B\ns,3,2,C\nt,4,{none},D\nt,5,4,E\nt,6,5,F\n"
    found = read(f"{threads},id,parent_id,text\n{lines}")
    assert found.answers() == TWO_CHAINS and not found.noted
    assert len({each.thread_id for each in found.messages}) == 2


@pytest.mark.parametrize(
    "text",
    [
        "id,text\n1,A\n1_2,B\n1_2_1,C\n",
        "comment_id,thread_id,body\n1,t,A\n1.1,t,B\n1.1.10,t,C\n",
        "id,path,text\n5,0.5,A\n6,0.5.6,B\n7,0.5.6.7,C\n",
        "id,parent_id,text\n5,,A\n6,5,B\n7,5/6,C\n",
        "id,parent_id,text\n1,,A\n1_2,1,B\n1_2_1,1_2,C\n",
        "id,path,text\n5,1,A\n6,1_2,B\n7,1_2_1,C\n",
    ],
    ids=range(6),
)
def test_parents_given_as_a_path(read, text):
    assert read(text).answers() == CHAIN


ONE, OTHER = "1,,A\n2,1,B\n3,2,C\n", "1,,D\n2,1,E\n3,2,F\n"


def test_ids_from_one_in_each_thread(read):
    lines = "".join(f"{n},{line}\n" for n, part in enumerate([ONE, OTHER], 1) for line in part.split())
    assert read(f"thread_id,id,parent_id,text\n{lines}").answers() == TWO_CHAINS
    with pytest.raises(
        UserError, match=r"the id 1 stands for different messages.*'A' and 'D'.*--thread-column"
    ):
        read(f"page,id,parent_id,text\n{lines}")


def test_ids_from_one_in_each_file(read):
    found = read(f"id,parent_id,text\n{ONE}", f"id,parent_id,text\n{OTHER}")
    assert found.answers() == TWO_CHAINS
    assert [(each.thread_id, each.id) for each in found.messages][2:4] == [("0.csv/1", "3"), ("1.csv/1", "1")]


def test_one_thread_id_in_two_files_that_each_count_from_one(read):
    found = read("thread_id,id,text\nt,1,A\nt,2,B\n", "thread_id,id,text\nt,1,D\nt,2,E\n")
    assert found.answers() == {"B": "A", "E": "D"} and "kept apart" in found.counts["warnings"][0]


def test_two_exports_of_one_thread_are_not_set_apart(read):
    found = read(
        f"id,parent_id,text\n{ONE}", "id,parent_id,text\n1,,A and an edit\n2,1,Redone\n3,2,C\n4,3,D\n"
    )
    assert (len(found.messages), found.dropped) == (4, {"duplicate": 3})


POSTS = "id,title,body\n1,A,\n2,D,\n"


def test_posts_and_comments_that_each_count_from_one(read):
    assert (
        read(POSTS, "id,post_id,parent_id,text\n1,1,,B\n2,1,1,C\n3,2,,E\n4,2,3,F\n").answers() == TWO_CHAINS
    )
    with pytest.raises(UserError, match="a post and a comment, so a reply to it could be to either"):
        read(POSTS, "id,post_id,parent_id,text\n1,1,1,B\n2,1,1,C\n")


def test_posts_alone_are_a_table_with_a_column_missing(read):
    with pytest.raises(UserError, match="no column called parent_id"):
        read(POSTS)


def test_columns_and_markup_for_each_file(read):
    files = "nr,kopf,inhalt\np,A,\n", "nr,auf,worte\nb,p,B *x*\nc,b,C\n"
    posts = {"file": "0.*", "title-column": "kopf", "text_column": "inhalt"}
    replies = '{"file": "1.csv", "parent_column": "auf", "text_column": "worte", "markup": "plain"}'
    found = read(*files, id_column="nr", per_file=[posts, replies])
    assert (found.answers(), found.by_id["b"].text) == (CHAIN, "B *x*")
    for entry, message in [
        ({"file": "2.csv"}, "2.csv, and no input"),
        ({"file": "1.csv", "author_column": "wer"}, r"1\.csv: no column called wer"),
        ({"file": "1.csv", "seed": 1}, "'seed' cannot be set for one file"),
    ]:
        with pytest.raises(UserError, match=message):
            read(*files, id_column="nr", per_file=[posts, replies, entry])


def test_a_file_with_one_unanswered_post_is_kept_apart_too(read):
    found = read(*(f"id,parent_id,text\n{lines}" for lines in ("1,,G\n", ONE, OTHER)))
    assert (len(found.messages), found.answers()) == (7, TWO_CHAINS)


def test_two_posts_with_one_id_are_never_merged_in_silence(read):
    found = read(*(f"id,parent_id,title,text\n1,,{cells}\n" for cells in ("Buses,A", "Trams,D")))
    assert len(found.messages) == 2
    found = read(*(f"id,parent_id,text\n1,,{text}\n" for text in "AD"))
    assert "the id 1 has different texts" in found.counts["warnings"][0]


def test_the_two_tables_of_wordpress(read):
    comments = "comment_ID,comment_post_ID,comment_content,comment_parent\n1,7,B,0\n2,7,C,1\n"
    assert read("ID,post_title,post_content\n7,A,Text\n", comments).answers() == CHAIN
