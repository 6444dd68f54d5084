"""`argray label`. It needs no Ray, and runs no model of its own."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, get_args

from argray.audit.draw import Draw
from argray.audit.exchange import LinkToLabel
from argray.audit.labels import MODEL_MARK, Label, training_file
from argray.audit.scored import ScoredLinks
from argray.audit.sheet import sheet
from argray.checksums import json_if_intact
from argray.codebook import NO_CODES, Codebook
from argray.errors import UserError
from argray.files import digest_value, read_bytes, write_bytes, write_json
from argray.labelling.answers import Answer, AnswerStore, Fault
from argray.labelling.asking import Asking
from argray.labelling.endpoint import Endpoint
from argray.labelling.prompt import Prompt
from argray.labelling.settings import LabelConfig
from argray.migrations.format_1.scored import bring_up_to_date
from argray.report.elements.tables import counted
from argray.report.label import write_label_report
from argray.report.methods import blank_rows, methods_paragraph
from argray.runtime.out_folder import Folder, open_folder, out_folder
from argray.runtime.progress import progress, say

Json = dict[str, Any]

_ANSWERS, _SHEETS = "_work/answers", "_work/sheets.json"


def _names(config: LabelConfig, scored: ScoredLinks) -> str:
    """Say how names stand in the texts. Those that are not masked are sent only with `--send-names`."""
    if scored.summary.get("privacy", {}).get("mask_mentions"):
        return "People's names in them are pseudonyms."
    if not config.send_names:
        raise UserError(
            f"{config.scored} has people's names in its texts. Score the forum again with neither "
            "--keep-authors nor --no-mask-mentions, or give --send-names to send them as they are."
        )
    return "People's names in them are NOT masked."


def _unanswered(
    config: LabelConfig, links: Sequence[LinkToLabel], keys: Sequence[str], store: AnswerStore
) -> list[LinkToLabel]:
    """Return the links to ask for. Of those that have the same texts, one is enough."""
    done = {key for key, answer in store.answers.items() if not (answer.fault and config.retry_blank)}
    return list({key: link for key, link in zip(keys, links, strict=True) if key not in done}.values())


def _dry_run(
    config: LabelConfig, prompt: Prompt, example: LinkToLabel, unanswered: Sequence[LinkToLabel]
) -> Json:
    """Print one request, and estimate the tokens of all that would be sent."""
    shown, requests = prompt.request(example), map(prompt.request, unanswered)
    for message in shown.messages:
        print(f"--- {message['role']}\n{message['content']}\n")
    print(f"--- the answer's schema\n{json.dumps(shown.schema, ensure_ascii=False)}")
    tokens = sum(request.tokens for request in requests)
    say(f"Would send {counted(len(unanswered), 'request')} to {config.llm}: about {tokens:,} tokens in all.")
    return {"requests": len(unanswered), "prompt_tokens": tokens, "messages": shown.messages}


def _refuse_edited_sheet(folder: Folder) -> None:
    """Refuse to write over a `labels.csv` that may hold somebody's work."""
    path = folder.path / "labels.csv"
    if path.exists() and digest_value(read_bytes(path).hex()) not in json_if_intact(folder.path / _SHEETS):
        raise UserError(f"{path} has been edited. Rename or delete it: no row is paid for again.")


def _write_sheet(folder: Folder, content: bytes) -> None:
    _refuse_edited_sheet(folder)
    own = json_if_intact(folder.path / _SHEETS) | {digest_value(content.hex()): len(content)}
    write_json(folder.path / _SHEETS, own)  # first, so that after a kill either sheet is known as ours
    write_bytes(folder.path / "labels.csv", content)


def _ask(config: LabelConfig, prompt: Prompt, links: Sequence[LinkToLabel], store: AnswerStore) -> list[str]:
    """Ask for these links, and return a warning for each reason why the server rejected some."""
    endpoint = Endpoint(config)
    with endpoint.client, progress("Labelling", len(links), "links") as bar:
        endpoint.connect()
        asking = Asking(endpoint, prompt, store, bar.update)
        asking.run(links, config.concurrency)
    reasons = asking.rejections.most_common(3)
    return [f"The server rejected {counted(count, 'request')} ({reason})." for reason, count in reasons]


def _llm(config: LabelConfig, prompt: Prompt, answers: Sequence[Answer]) -> Json:
    """Describe the model and its answers for the provenance. Tokens are as the server counted them."""
    dates = sorted(answer.date for answer in answers)
    counts = {
        "prompt": [one.prompt_tokens for one in answers],
        "completion": [one.completion_tokens for one in answers],
    }
    return {
        "address": config.llm,
        "model": config.llm_model,
        "served": sorted({answer.served for answer in answers if answer.served}),
        "options": config.request_fields(),
        "prompt": prompt.instructions,
        "dates": dates[:1] + dates[-1:],
        "tokens": {kind: None if None in some else sum(filter(None, some)) for kind, some in counts.items()},
    }


def _tally(answers: Sequence[Answer | None], labels: Iterable[Label]) -> Json:
    """Count the rows that have a label, why the others have none, and how often each answer was given."""
    faults = Counter(answer.fault if answer else "rejected" for answer in answers)
    given = defaultdict[str, Counter[str]](Counter)
    for label in labels:
        for question, answer in (label.codes or label.given).items():
            given[question][answer] += 1
    return {
        "n": len(answers),
        "labelled": faults[None],
        "blank": {fault: faults[fault] for fault in (*get_args(Fault), "rejected")},
        "answers": {question: dict(counts.most_common()) for question, counts in given.items()},
    }


def run(config: LabelConfig) -> Json:
    codebook = Codebook.read(config.codebook, config.encoding) if config.codebook else NO_CODES
    bring_up_to_date(config.scored)
    scored, prompt = ScoredLinks.at(config.scored), Prompt(codebook)
    names = _names(config, scored)
    rows = Draw.of(scored.links.index, config.seed).order[: None if config.all else config.sample]
    links = scored.exchanges(scored.links.index[rows])
    keys = [prompt.request(link).key for link in links]
    if config.dry_run:
        store = AnswerStore(out_folder("label", config) / _ANSWERS)
        return _dry_run(config, prompt, links[0], _unanswered(config, links, keys, store))

    shaping = {"codebook" if codebook else "prompt": digest_value(prompt.instructions)}
    with open_folder("label", config, shaping) as folder:
        _refuse_edited_sheet(folder)
        store, warnings = AnswerStore(folder.path / _ANSWERS), list[str]()
        if unanswered := _unanswered(config, links, keys, store):
            say(f"Sending the texts of {counted(len(unanswered), 'link')} to {config.llm} alone. {names}")
            with folder.timed("asking"):
                warnings = _ask(config, prompt, unanswered, store)
            store.join()
        answers = [store.answers.get(key) for key in keys]
        labels = {
            link.id: prompt.label(link, answer.fields, config.llm_model)
            for link, answer in zip(links, answers, strict=True)
            if answer and answer.fields
        }
        write_bytes(folder.path / "labels.jsonl.gz", training_file(labels.values(), scored.links, codebook))
        _write_sheet(folder, sheet(links, codebook, labels))
        result = _tally(answers, labels.values()) | codebook.record()
        result |= {
            "requests": len(unanswered),
            "labeller": MODEL_MARK + config.llm_model,
            "warnings": warnings,
        }
        result |= {
            "draw": {"links": len(scored.links), "seed": config.seed},
            "sample": scored.summary["sample"],
        }
        paid = [store.answers[key] for key in dict.fromkeys(keys) if key in store.answers]
        summary = folder.save("summary.json", result, {"llm": _llm(config, prompt, paid)})
        summary["methods"] = methods_paragraph(summary)
        write_json(folder.path / "summary.json", summary)
        write_label_report(folder.path, summary)
    done = f"{config.llm_model} labelled {len(labels):,} of {counted(len(links), 'link')}."
    say(f"{done} {blank_rows(summary)}".strip())
    for warning in warnings:
        say(f"Warning: {warning}")
    folder.announce("labels.jsonl.gz", "labels.csv", "summary.json", "report.html")
    return summary
