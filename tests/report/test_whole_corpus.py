"""The score report and the claims page of a corpus that is too large for one file, against its tables."""

import random
import shutil
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pyarrow as pa
import pytest
from selenium.webdriver.support.select import Select
from upath import UPath

from argray.claims.groups.answers import ANSWERS
from argray.corpus.messages import Message, to_table
from argray.files import write_table
from argray.report.claims import write_claims_report
from argray.report.pieces import search_index, store
from argray.report.score import write_score_report
from argray.report.scored import parts
from tests.report.reader import each, find, fits, ids, in_sight, move, settled, texts

pytestmark = pytest.mark.slow

WORDS = ["tax", "taxes", "free", "will", "café", "CAFE", "cars", "rent", "Ωμέγας", "𝒜lpha", "ﬁsh", "🚗"]
STANCES = ["agree", "disagree", "neutral"]
SIZES = [700, *(10 + n % 41 for n in range(330))]
CLAIMS = 60


def made_up_tables():
    """Each message has two paragraphs of one sentence, and answers one of the first few of its thread."""
    pick, messages, sentences, links = random.Random(0), [], [], []
    for number, size in enumerate(SIZES):
        thread, own = f"t3_{number:x}z", []
        for at in range(size):
            name = f"t1_{len(messages):x}y" if at else thread
            said = [" ".join(pick.choices(WORDS, k=4)) + "." for _ in range(2)]
            said[0] = said[0] if at else f"Topic {number}."
            spans = [(0, len(said[0])), (len(said[0]) + 2, len(said[0]) + 2 + len(said[1]))]
            parent, targets = pick.choice(own[:8]) if at else (None, [])
            created = datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=len(messages))
            kind, title = ("comment", "") if at else ("post", said[0])
            messages.append(Message(name, thread, parent, kind, f"u{at}", created, title, "\n\n".join(said)))
            ours = [
                {"id": f"{name}:{start}", "thread_id": thread, "message_id": name}
                | {"start": start, "end": end, "text": text}
                for (start, end), text in zip(spans, said, strict=True)
            ]
            own.append((name, ours))
            sentences += ours
            for reply in ours if at else []:
                target, scope = pick.choice(targets), pick.choice(["sentence"] * 3 + ["message", "none"])
                links.append(
                    {"id": reply["id"], "thread_id": thread, "comment_id": name, "parent_id": parent}
                    | {"reply_start": reply["start"], "reply_end": reply["end"], "reply": reply["text"]}
                    | {"parent_start": target["start"], "parent_end": target["end"], "scope": scope}
                    | {"sentence_id": target["id"], "source": "model" if scope == "sentence" else "none"}
                    | {"stance": pick.choice(STANCES), "confidence": pick.random()}
                    | {"p_agree": 0.3, "p_disagree": 0.3}
                )
    return to_table(messages).to_pandas(), pd.DataFrame(sentences), pd.DataFrame(links)


def by_comment(links, key):
    """Count each comment once, on the side that most of its paragraphs take."""
    sides = links.stance.map({"agree": 1, "disagree": -1, "neutral": 0})
    side = sides.groupby([links[key], links.comment_id]).sum()
    return pd.DataFrame({"replies": 1, "agree": side > 0, "disagree": side < 0}).groupby(key).sum()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    out = UPath(tmp_path_factory.mktemp("large"))
    messages, sentences, links = made_up_tables()
    codes = pd.DataFrame({"link_id": links.id, "code": "tone", "probability": links.confidence})
    codes["answer"] = links.reply.str.startswith("rent").map({True: "rude", False: "civil <b>"})
    # The first claim is made in the large thread's post, and has many replies.
    members = pd.concat([sentences[1:2], sentences[2:].sample(2 * CLAIMS - 1, random_state=0)])
    members = members.rename(columns={"id": "sentence_id"})
    members = members.assign(claim_id=[f"c{n // 2 + 1}" for n in range(len(members))], similarity=0.9)
    claims = members.groupby("claim_id", sort=False).agg(
        text=("text", "first"), sentences=("text", "size"), threads=("thread_id", "nunique")
    )
    claims = claims.assign(authors=2, given=False, denial_id=pd.Series({"c1": "c60", "c60": "c1"}))
    answers = links[links.scope != "none"].merge(members[["sentence_id", "claim_id"]])
    answers = answers.drop_duplicates(["claim_id", "comment_id"]).assign(score=1, strength=0.5)
    answers["like"] = (answers.index % 7 + 1).where(answers.stance == "disagree")
    stances = pd.crosstab(answers.claim_id, answers.stance).reindex(claims.index, fill_value=0)
    claims = claims.join(stances).assign(replies=stances.sum(axis=1), contested=stances.disagree)
    of_index = {
        "members": members,
        "claims": claims.reset_index(names="id"),
        "answers": answers[ANSWERS.names],
    }
    tables = {"messages": messages, "sentences": sentences, "links": links, "codes": codes}
    for name, table in tables.items():
        write_table(out / "score" / name / "all.parquet", pa.Table.from_pandas(table))
    for name, table in of_index.items():
        write_table(out / "index" / name / "all.parquet", pa.Table.from_pandas(table))
    summary = {"read": len(messages), "kept": len(messages), "dropped": {}, "noted": {}}
    summary |= {"links": dict(links.source.value_counts()), "scopes": dict(links.scope.value_counts())}
    found = {"claims": CLAIMS, "members": len(members), "sentences": len(sentences), "exact": True}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "INLINE_BYTES", 10_000)
        patch.setattr(store, "PIECE_BYTES", 20_000)
        patch.setattr(parts, "PART_MESSAGES", 4000)
        patch.setattr(search_index, "_BATCH_CHARACTERS", 100_000)
        write_score_report(out / "score", summary)
        write_claims_report(out / "index", found, out / "score")
    assert len(messages) > 10_000
    return out, tables | of_index


def at_each(page, addresses, expression):
    """Go to each address in turn, and return what the expression gives there."""
    page.set_script_timeout(600)
    script = f"""const all = (selector) => [...view.querySelectorAll(selector)], found = [];
        for (const address of arguments[0]) {{
          history.replaceState(null, "", address);
          await show();
          found.push({expression});
        }}
        return found"""
    batches = (addresses[at : at + 25] for at in range(0, len(addresses), 25))  # each within a time-out
    script = f"return (async () => {{ {script} }})()"
    return [found for batch in batches for found in page.execute_script(script, batch)]


def test_the_threads_show_every_message_and_count_every_reply(large, visit):
    out, tables = large
    page = visit(out / "score" / "report.html")
    page.execute_script("document.body.hidden = true")  # laying out 10,000 messages would take long
    pages = [
        f"#thread=t3_{n:x}z&page={at + 1}" for n, size in enumerate(SIZES) for at in range(-(-size // 150))
    ]
    shades = "all('.message a.shaded').map(node => [node.hash, node.nextSibling.textContent])"
    shown = at_each(page, pages, f"[all('.message').map(node => node.dataset.id), {shades}]")
    assert sorted(name for names, _ in shown for name in names) == sorted(tables["messages"].id)

    links = tables["links"]
    counts = by_comment(links[links.scope == "sentence"], "sentence_id")
    expected = {
        sentence: "".join(f"{mark}{n}" for mark, n in zip("+−○", (a, d, all - a - d), strict=True) if n)
        for sentence, all, a, d in counts.itertuples()
    }
    tallies = {
        "{message}:{sentence}".format(**dict(parse_qsl(address[1:]))): tally.lstrip("\u2060")
        for _, some in shown
        for address, tally in some
    }
    assert tallies == expected

    page.execute_script("document.body.hidden = false")
    move(page, "#thread=t3_0z")
    worst = counts[counts.index.isin(links.sentence_id[links.thread_id == "t3_0z"])].disagree.max()
    assert f" {worst} disagree" in texts(page, "#summary .disagree small")[0]
    assert in_sight(page, "#summary .disagree li:first-child")
    alls = each(page, ".map .all", "[node.hash, parseInt(node.innerText.slice(4))]")
    lists = at_each(page, [address for address, _ in alls], "all('.message').length")
    assert lists == [size for _, size in alls] and len(alls) == 3


def test_rankings_and_searches_are_of_the_whole_corpus(large, visit):
    out, tables = large
    messages, links = tables["messages"], tables["links"]
    page = visit(out / "score" / "report.html")
    pages = [f"#threads=disagree&page={at + 1}" for at in range(7)]
    ranked = at_each(page, pages, "all('#thread-list a').map(node => node.hash.slice(8))")
    disagreement = (links.stance == "disagree").groupby(links.thread_id).sum()
    assert [disagreement[name] for some in ranked for name in some] == sorted(disagreement, reverse=True)

    def holding(*patterns):
        return pd.concat([messages.text.astype(object).str.contains(each) for each in patterns], axis=1).all(
            axis=1
        )

    late = messages.iloc[-1]
    queries = {
        "tax": holding(r"\btax\b"),
        "tax* cafe": holding("tax", "café|CAFE"),
        '"free will"': holding(r"free[.\s]+will"),
        "ΩΜΕΓΑΣ 𝒜lpha ﬁsh 🚗": holding("Ωμέγας", "𝒜lpha", "ﬁsh", "🚗"),
        "u49": messages.author == "u49",
        late.id[3:]: messages.id == late.id,
        "0z": messages.thread_id == "t3_0z",
        f"{late.thread_id} rent": (messages.thread_id == late.thread_id) & holding("rent"),
    }
    numbers = "view.querySelector('h1').textContent.replaceAll(',', '').match(/\\d+/g).map(Number)"
    assert at_each(page, [f"#q={query}" for query in queries], numbers) == [
        [found.sum(), messages.thread_id[found].nunique()] for found in queries.values()
    ]
    script = "return Promise.all(arguments[0].map(async (id) => (await matching(parse(id))).length))"
    for _, some in messages.id[messages.kind == "comment"].groupby(lambda row: row // 2000):
        assert set(page.execute_script(script, some.tolist())) == {1}


def test_a_code_shows_its_shares_and_examples_and_each_answer_leads_to_its_paragraphs(large, visit):
    out, tables = large
    rude = tables["links"][tables["codes"].answer == "rude"]
    page = visit(out / "score" / "report.html", 360)
    shares = pd.read_csv(out / "score" / "tables" / "codes.csv").set_index("Answer").Paragraphs
    assert shares.to_dict() == tables["codes"].answer.value_counts().to_dict()
    assert texts(page, "#codes .choose") == ["civil <b>", "rude"] and fits(page)
    assert texts(page, "#codes li:last-child .prose") == rude.nlargest(2, "confidence").reply.tolist()

    find(page, "#codes .choose")[1].click()
    assert texts(settled(page), "#view h1")[0].startswith(
        f"{len(rude):,} paragraphs of {rude.comment_id.nunique():,} messages"
    )
    assert {text[:4] for text in texts(page, "#results .link .prose")} == {"rent"} and fits(page)
    find(page, "#search")[0].send_keys("0z")
    assert texts(settled(page), "#view h1")[0].startswith(f"{sum(rude.thread_id == 't3_0z')} paragraphs")
    find(page, "#results .way")[0].click()
    assert "tone: rude" in texts(settled(page), ".message:focus .link:has(mark) .label")[0]


def test_every_link_of_the_claims_page_marks_its_text_and_its_counts_are_the_tables(large, visit):
    out, tables = large
    answers = tables["answers"]
    page, counts, links = visit(out / "index" / "report.html"), {}, []
    for address in ("#page=1", "#page=2"):
        move(page, address)
        page.execute_script(
            "for (const claim of list.querySelectorAll('.claim')) claim.open = true, claim.ontoggle()"
        )
        each(page, ".opened button", "node.click()")
        counts |= dict(
            each(page, ".claim", "[node.id, node.querySelector('summary > :last-child').innerText]")
        )
        text = "(node.querySelector('mark') ?? node.firstChild).textContent"
        links += each(page, ".answer", f"[node.querySelector('a').hash, {text}]")
    expected = by_comment(answers, "claim_id")
    said = {claim: f"{d} against, {a} for, of {all}" for claim, all, a, d in expected.itertuples()}
    assert {claim: text.strip() for claim, text in counts.items() if text != "None"} == said
    assert len(counts) == CLAIMS and len(links) == 2 * CLAIMS + len(answers)
    stored = pd.read_csv(out / "index" / "tables" / "claims.csv", index_col="claim_id")
    assert stored.Replies[stored.Replies > 0].to_dict() == expected.replies.to_dict()
    find(page, "#c60 .denial a")[0].click()
    assert each(settled(page), "[open]", "node.id") == ["c1"]

    visit(out / "score" / "report.html").execute_script("document.body.hidden = true")
    marked = (
        "all('[aria-current] mark').filter(node => !node.closest('.clamped')).map(node => node.textContent)"
    )
    assert at_each(page, [address for address, _ in links], marked) == [[text] for _, text in links]


def test_back_and_reload_keep_the_open_claims_and_a_thread_leads_to_its_claims(large, visit):
    out, tables = large
    visit(out / "score" / "report.html")
    page = visit(out / "index" / "report.html", place=f"#c{CLAIMS}")
    assert each(page, "[open]", "node.id") == [f"c{CLAIMS}"]
    Select(find(page, "#order")[0]).select_by_value("replies")
    find(settled(page), "#c1 summary")[0].click()
    page.execute_async_script("setTimeout(arguments[0])")  # the toggle event
    assert len(find(page, "#c1 .disagree .answer")) == 4
    assert all(text.endswith("people say this") for text in texts(page, "#c1 .disagree b"))
    assert len(find(page, "#c1 .disagree b")) > 0
    find(page, "#c1 .disagree button")[0].click()
    whole = texts(page, "#c1 .disagree .whole small:first-of-type")
    assert {text.partition(" “")[0] for text in whole} == {"Answers a message whose point is"}
    before = texts(page, "#claims")
    page.refresh()
    assert texts(settled(page), "#claims") == before

    link = find(page, "#c1 .disagree a")[-1]
    assert link.text == "Topic 0."
    link.click()
    assert len(ids(settled(page), ":focus")) == 1 and in_sight(page, ":focus mark")
    to_claims = page.find_element("link text", "Its claims that recur").get_attribute("href")
    page.back()
    assert texts(settled(page), "#claims") == before and page.execute_script("return scrollY") > 0

    assert to_claims.startswith((out / "index" / "report.html").as_uri())
    move(page, f"#{urlsplit(to_claims).fragment}")
    members = tables["members"]
    assert set(each(page, ".claim", "node.id")) == set(members.claim_id[members.thread_id == "t3_0z"])


def test_a_page_without_its_folder_shows_the_findings_and_says_what_is_missing(large, visit, tmp_path):
    shutil.copy(large[0] / "score" / "report.html", tmp_path)
    page = visit(tmp_path / "report.html")
    assert in_sight(page, "#what")
    move(page, "#threads")
    assert "Keep that folder beside this page" in texts(page, "#view [role=alert]")[0]
    assert "ERR_FILE_NOT_FOUND" in page.get_log("browser")[0]["message"]
