"""A methods paragraph filled from a run's summary, and the works that it cites."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from argray.audit.labels import MODEL_MARK
from argray.codebook import code_field
from argray.evaluation.noise_settings import NOISES
from argray.report.elements.glossary import metric_title
from argray.report.elements.paths import without_folders
from argray.report.elements.tables import counted, percent, shown

Summary = Mapping[str, Any]

_WORKS = {
    "Akiba et al., 2019": "Akiba, T., Sano, S., Yanase, T., Ohta, T. and Koyama, M. (2019). Optuna: A "
    "Next-generation Hyperparameter Optimization Framework. KDD.",
    "Alshomary and Stahl, 2022": "Alshomary, M. and Stahl, M. (2022). Argument Novelty and Validity "
    "Assessment via Multitask and Transfer Learning. ArgMining.",
    "Angelopoulos et al., 2023a": "Angelopoulos, A. N., Bates, S., Fannjiang, C., Jordan, M. I. and Zrnic, "
    "T. (2023a). Prediction-powered inference. Science 382(6671), 669–674.",
    "Angelopoulos et al., 2023b": "Angelopoulos, A. N., Duchi, J. C. and Zrnic, T. (2023b). PPI++: Efficient "
    "Prediction-Powered Inference. arXiv:2311.01453.",
    "BOluokun/reddit-argumentation": "r/AmItheAsshole threads: github.com/BOluokun/reddit-argumentation.",
    "emorynlp/reddit-college": "College subreddits, collected by Emory NLP: "
    "github.com/emorynlp/reddit-college.",
    "Habernal et al., 2018": "Habernal, I., Wachsmuth, H., Gurevych, I. and Stein, B. (2018). Before "
    "Name-calling: Dynamics and Triggers of Ad Hominem Fallacies in Web Argumentation. NAACL.",
    "Kluger et al., 2025": "Kluger, D. M., Lu, K., Zrnic, T., Wang, S. and Bates, S. (2025). "
    "Prediction-Powered Inference with Imputed Covariates and Nonuniform Sampling. arXiv:2501.18577.",
    "He et al., 2023": "He, P., Gao, J. and Chen, W. (2023). DeBERTaV3: Improving DeBERTa using "
    "ELECTRA-Style Pre-Training with Gradient-Disentangled Embedding Sharing. ICLR.",
    "Lei and Huang, 2022": "Lei, Y. and Huang, R. (2022). Few-Shot (Dis)Agreement Identification in Online "
    "Discussions with Regularized and Augmented Meta-Learning. Findings of EMNLP.",
    "Li et al., 2020": "Li, L. et al. (2020). A System for Massively Parallel Hyperparameter Tuning. MLSys.",
    "Ma, 2019": "Ma, E. (2019). NLP Augmentation. github.com/makcedward/nlpaug.",
    "Pougué-Biyong et al., 2021": "Pougué-Biyong, J. et al. (2021). DEBAGREEMENT: A Comment-Reply Dataset "
    "for (Dis)Agreement Detection in Online Debates. NeurIPS Datasets and Benchmarks.",
    "Reimers and Gurevych, 2020": "Reimers, N. and Gurevych, I. (2020). Making Monolingual Sentence "
    "Embeddings Multilingual using Knowledge Distillation. EMNLP.",
    "Shi et al., 2022": "Shi et al. (2022). A Simple Contrastive Learning Framework for Interactive Argument "
    "Pair Identification via Argument-Context Extraction. EMNLP.",
    "Walker et al., 2012": "Walker, M. A., Fox Tree, J. E., Anand, P., Abbott, R. and King, J. (2012). A "
    "Corpus for Research on Deliberation and Debate. LREC.",
}
"""The references, keyed by the words with which the paragraph cites them."""
BY_COMMENT = "Links are weighted so that each comment counts once."
_BLANK = {
    "refused": "that the model refused",
    "cut_off": "whose answer was cut off",
    "outside_schema": "whose answer was outside the schema",
    "rejected": "that the server rejected",
}
_LINKERS = ("pairs", "pairs_multilingual")
_FORUMS = (
    "r/changemyview (Habernal et al., 2018), 4forums (Walker et al., 2012), r/AmItheAsshole "
    "(BOluokun/reddit-argumentation) and college subreddits (emorynlp/reddit-college)"
)


def _listed(parts: Iterable[str], word: str = "and") -> str:
    """Join phrases as `a, b and c`."""
    *rest, last = parts
    return f"{', '.join(rest)} {word} {last}" if rest else last


def _file(path: str) -> str:
    """Return a path's last part, since a paper's readers need not learn its author's folders."""
    return PurePosixPath(path).name


def _figure(figure: Mapping[str, float]) -> str:
    """Write an estimate as a percentage with its 95% interval."""
    return f"{percent(figure['value'])}% (95% interval {percent(figure['low'])} to {percent(figure['high'])})"


def _model(model: Summary) -> str:
    """Name a model in words, with its training data and hash if the user trained it."""
    if "hash" not in model:
        return f"argray's “{model['name']}” model"
    data = f" on {_listed(model['trained_on'])}" if model["trained_on"] else " on argray's bundled sample"
    return f"a model trained with argray{data} (hash {model['hash']})"


def left_out_sentence(left_out: Summary) -> str:
    """Say how many rows were left out because a model was trained on their threads or topics."""
    rows, groups = counted(left_out["rows"], "more row"), counted(left_out["groups"], left_out["unit"])
    return f"We left out {rows}, from {groups} that a model was trained on."


def _language_models(result: Summary, corrects: bool) -> str:
    """Name the language models whose labels correct an audit's figures, or those whose labels do not."""
    names = [
        one["model"] for one in result.get("labellers", ()) if one["model"] and one["corrects"] == corrects
    ]
    return f"the language model{'s' * (len(names) > 1)} {_listed(names)}" if names else ""


def whose_labels(result: Summary) -> str:
    """Say whose labels an audit's figures rest on."""
    if models := _language_models(result, True):
        return f"The labels are those of {models}, and no person's, so its errors are not corrected."
    people = sum(not labeller["model"] for labeller in result.get("labellers", ()))
    others = _language_models(result, False)
    aside = f"; those of {others} count only for agreement" if others else ""
    return f"The labels are those of {f'{people} people' if people > 1 else 'one person'}{aside}."


def field_titles(result: Summary) -> dict[str, str]:
    """Return the name of each code of a result's codebook, by its key in that result."""
    return {code_field(name): name for name in result.get("codebook", {}).get("codes", ())}


def _linkers(summary: Summary) -> str:
    """Name the link models. Each thread is linked by the built-in one that reads its language."""
    known = summary.get("provenance", {}).get("models", {})
    models = [known[role] for role in _LINKERS if role in known]
    comments = summary.get("pair_models", {})
    used = [model for model in models if comments.get(model["name"])] or models[:1]
    if len(used) < 2:
        return _model(used[0]) if used else "a model"
    shares = (f"{_model(model)} ({counted(comments[model['name']], 'comment')})" for model in used)
    return f"{_listed(shares)}, chosen by each thread's language"


def _reading(summary: Summary) -> Iterator[str]:
    """Yield the methods sentences on how the corpus was read and cleaned."""
    config = summary.get("config", {})
    dropped = [f"{count:,} {reason.replace('_', ' ')}" for reason, count in summary["dropped"].items()]
    yield f"Of {counted(summary['read'], 'record')} read, {summary['kept']:,} were kept" + (
        f" (dropped: {', '.join(dropped)})." if dropped else "."
    )
    if config.get("sample", 1) < 1:
        yield f"Threads were sampled at a rate of {100 * config['sample']:g}% (seed {config['seed']})."
    if missing := summary["noted"].get("missing_parents"):
        yield f"For {counted(missing, 'comment')} the parent was not in the data, so they were not linked."


def _machinery(made: Summary) -> Iterator[str]:
    """Yield the sentences that name a run's checkpoints, precision and device."""
    models = [*made.get("models", {}).values()]
    models += [model["reader"] for model in models if "reader" in model]
    checkpoints = {
        f"{model['checkpoint']} (revision {model['revision'][:7]})"
        if model["revision"]
        else _file(model["checkpoint"])
        for model in models
        if "checkpoint" in model
    }
    if checkpoints:
        yield f"Text was read with {_listed(sorted(checkpoints))}."
    if any("multilingual-MiniLM" in checkpoint for checkpoint in checkpoints):
        yield "The multilingual embedder was made by distillation (Reimers and Gurevych, 2020)."
    if made.get("precision"):
        precisions = {made["precision"], *(model["precision"] for model in models if "precision" in model)}
        device = "GPUs" if made["device"] == "cuda" else "CPUs"
        yield f"Models ran in {_listed(sorted(precisions))} on {device}."


def _scoring(summary: Summary) -> Iterator[str]:
    """Yield the methods sentences on how replies were linked and classified."""
    made, links = summary.get("provenance", {}), summary["links"]
    models, thresholds = made.get("models", {}), made.get("thresholds", {}).get("pairs", {})
    yield from _reading(summary)
    yield (
        "Each paragraph of a reply was linked to a sentence of its parent, to the parent as a whole or to "
        f"nothing: {links['quote']:,} by the commenter's own quote, and {links['model'] + links['none']:,} "
        f"by {_linkers(summary)}."
    )
    if "link" in thresholds:
        yield f"A sentence was chosen where its probability was at least {thresholds['link']:.2f}."
    elif models.keys() & _LINKERS:
        yield "The likeliest answer was taken, with no threshold."
    spares = "doubt" in thresholds and "reader" in models.get("pairs", {})
    if "doubt" in thresholds and not spares:
        yield f"A cross-encoder (Shi et al., 2022) reread the doubtful links (doubt {thresholds['doubt']:g})."
    if "stance" in models:
        yield f"Each link was classed as agreeing, disagreeing or neutral by {_model(models['stance'])}."
    if any("hash" not in models[role] for role in (*_LINKERS, "stance") if role in models):
        yield f"The built-in models learned from quotes, and from a language model's labels, in {_FORUMS}."
    if "stance" in models and "hash" not in models["stance"]:
        yield "Stance was also learned from people's labels (Walker et al., 2012; Lei and Huang, 2022)."
    if any("reader" in model for model in models.values()):
        read = f"the replies that were in doubt ({thresholds['doubt']:g})" if spares else "all replies"
        yield (
            f"A fine-tuned cross-encoder (He et al., 2023) read {read} with their parents. It also learned "
            "from political subreddits, with people's stance labels (Pougué-Biyong et al., 2021)."
        )
    if coder := models.get("codes"):
        yield f"The codebook (hash {coder['codebook']['digest']}) was applied by {_model(coder)}."
        if names := [name.removeprefix(MODEL_MARK) for name in coder["labellers"] if name != "unmarked"]:
            yield f"That model learned from the labels of {_listed(names)}, a language model."
    if "valnov" in models:
        yield f"Validity and novelty (Alshomary and Stahl, 2022) were scored by {_model(models['valnov'])}."
        if "hash" not in models["valnov"]:
            yield "That model was fitted to arguments that a language model labelled."
    yield from _machinery(made)


def blank_rows(summary: Summary) -> str:
    """Say how many rows a language model left without a label, and why. With none, say nothing."""
    causes = [f"{count:,} {_BLANK[cause]}" for cause, count in summary["blank"].items() if count]
    return f"Left blank: {_listed(causes)}." if causes else ""


def _asking(llm: Summary) -> Iterator[str]:
    """Yield the methods sentences on how a language model was asked, from its entry in a provenance."""
    served = [_file(name) for name in llm["served"] if name != llm["model"]]
    days = " to ".join(dict.fromkeys(date[:10] for date in llm["dates"]))
    options = [f"{name} {json.dumps(value)}" for name, value in llm["options"].items()]
    name = llm["model"] + (f" (served as {_listed(served)})" if served else "")
    yield (
        f"{name} was asked{days and f' on {days}'}, in one request for each link, with "
        f"{_listed([*options, 'a JSON schema for the answer'])}."
    )
    if None not in llm["tokens"].values():
        yield "That took {prompt:,} tokens of input and {completion:,} of output.".format(**llm["tokens"])
    yield f"Its instructions were: “{' '.join(llm['prompt'].split())}”"


def _labelling(summary: Summary) -> Iterator[str]:
    """Yield the methods sentences on a language model's labels of a sample."""
    llm, draw = summary["provenance"]["llm"], summary["draw"]
    yield (
        f"Of {counted(draw['links'], 'link')}, each a paragraph of a reply, we drew {summary['n']:,} at "
        f"random (seed {draw['seed']}), and the language model {llm['model']} labelled "
        f"{summary['labelled']:,}."
    )
    yield from filter(None, [blank_rows(summary)])
    yield from _asking(llm)


def _auditing(result: Summary) -> Iterator[str]:
    """Yield the methods sentences on an audit's sample and results."""
    draw, metrics = result["draw"], result["metrics"]
    models = {labeller["file"]: labeller["model"] for labeller in result.get("labellers", ())}
    yield from _scoring(result["scored"])
    how = f"in equal numbers by {draw['balance']}, and weighted back" if draw["balance"] else "at random"
    who = _language_models(result, True) or "[say who] on a sheet that shows no prediction"
    yield (
        f"Of the {counted(draw['links'], 'link')}, {result['n']:,} in {counted(result['groups'], 'thread')} "
        f"were drawn {how} (seed {draw['seed']}), and labelled by {who}."
    )
    if any(models.values()):
        yield whose_labels(result)
    if codes := field_titles(result):
        yield f"The codebook (hash {result['codebook']['digest']}) has {_listed(codes.values())}."
    if links := result.get("left_out", {}).get("links"):
        yield f"That is without {counted(links, 'link')} whose labels may have trained a model."
    if rows := result.get("left_out", {}).get("rows"):
        yield f"Accuracy leaves out {counted(rows, 'labelled link')} in threads that a model was trained on."
    marked = {"link_accuracy": "link", "stance_accuracy": "stance"}
    for name, what in (marked | {f"accuracy_{code}": f"code {code}" for code in codes.values()}).items():
        if name in metrics:
            yield f"The {what} matched the label in {_figure(metrics[name])}."
    firsts: dict[str, Summary] = {}
    for pair in result["agreement"]:
        two = sorted(
            f"the language model {models[file]}" if models.get(file) else "a person" for file in pair["files"]
        )
        firsts.setdefault("two labellers" if two == ["a person"] * 2 else _listed(two), pair)
    for between, pair in firsts.items():
        if kappas := [
            f"{aspect['kappa']['value']:.2f} on {codes.get(name, name)} ({counted(aspect['n'], 'row')})"
            for name, aspect in pair["on"].items()
            if aspect["kappa"]
        ]:
            yield f"Cohen's kappa between {between} was {_listed(kappas)}."
    if result.get("model_shares", True):
        yield (
            "Shares were corrected for the models' errors by prediction-powered inference (Angelopoulos et "
            "al., 2023a) with power tuning (Angelopoulos et al., 2023b)."
        )
    if alone := [
        code
        for field, code in codes.items()
        if field in result["labelled"] and field not in result["confusion"]
    ]:
        yield f"No model scored {_listed(alone)}, so those shares are from the labels alone."
    if result.get("resampled") == "row":
        yield "Intervals are Wilson's. The corpus is one thread, so its links count as independent."
    else:
        yield "Intervals are Wilson's, with the effective sample size from a jackknife over threads."
    if result.get("unit") == "comment":
        yield BY_COMMENT
    if formulas := [f"{one['formula']} ({one['family']})" for one in result.get("regressions", ())]:
        yield (
            f"We fitted {_listed(formulas)} with statsmodels, and corrected the coefficients by the "
            "predict-then-debias estimator (Kluger et al., 2025). Standard errors are from a one-step "
            f"jackknife over {'links' if result['resampled'] == 'row' else 'threads'}."
        )
    for llm in filter(None, (labeller.get("llm") for labeller in result.get("labellers", ()))):
        yield from _asking(llm)


def _indexing(summary: Summary) -> Iterator[str]:
    """Yield the methods sentences on how sentences were indexed and grouped into claims."""
    yield from _scoring(summary["scoring"])
    own = f", of which we gave {summary['given']:,}," if summary.get("given") else ""
    yield (
        f"Of {counted(summary['sentences'], 'sentence')} indexed with FAISS, {summary['members']:,} were "
        f"grouped into {counted(summary['claims'], 'claim')}{own} by key point analysis: a classifier chose "
        "the sentences that are claims, and each was read against its nearest key points. Claims and their "
        "replies are counted by distinct authors, or by messages where there is no author."
    )
    yield from _machinery(summary["provenance"])


def noises_in_words(conditions: Summary) -> dict[str, str]:
    """Return a clause for each kind of noise among the conditions, which says what was done and how much."""
    strengths: dict[str, list[str]] = {}
    for condition in conditions.values():
        if "kind" in condition:
            strengths.setdefault(condition["kind"], []).append(f"{100 * condition['strength']:g}%")
    return {kind: NOISES[kind].method.format(_listed(some, "or")) for kind, some in strengths.items()}


def _adding_noise(result: Summary) -> Iterator[str]:
    """Yield the methods sentences on a robustness test's noisy sets."""
    noises = noises_in_words(result["conditions"])
    copies = counted(len(result["conditions"]) - 1, "noisy copy", "noisy copies")
    yield (
        f"We also tested it on {copies} of those rows (seed {result['config']['seed']}), with one kind of "
        f"noise in each: {'; '.join(noises.values())}."
    )
    if any(NOISES[kind].nlpaug for kind in noises):
        yield "Noise in words was made with nlpaug (Ma, 2019)."
    yield (
        "The labels stayed the same. A drop is the clean score less the noisy one, in percentage points, "
        "paired by row and not corrected for the number of conditions."
    )


def _setting(value: Any) -> str:
    """Write a setting's value, or the values of settings that move together."""
    if isinstance(value, list | tuple):
        return f"({', '.join(map(_setting, value))})"
    return "none" if value is None else shown(without_folders(value))


def _dimension(name: str, values: Any) -> str:
    """Describe one entry of a search space."""
    if not isinstance(values, Mapping):
        return f"{name} among {_listed(map(_setting, values))}"
    return f"{name} from {shown(values['low'])} to {shown(values['high'])}{' on a log scale' * values['log']}"


def sweep_outcome(summary: Summary) -> str:
    """Say which trial of a sweep was kept, by what margin, and whether that could be chance."""
    standing, trial = summary["standing"], f"Trial {summary['best_trial']}"
    score = f"dev {metric_title(standing['metric'])} {percent(standing['score']['value'])}%"
    if tied := standing["tied"]:
        others = f"trial{'s' * (len(tied) > 1)} {_listed(map(str, tied))}"
        return f"{trial} tied with {others} ({score}), and was kept for being the earliest."
    if standing["runner_up"] is None:
        return f"{trial} was the only one to finish ({score})."
    margin = f"{percent(standing['margin'])} points above trial {standing['runner_up']}"
    chance = ", a margin that could be chance" if standing["within_interval"] else ""
    return f"{trial} scored highest ({score}), {margin}{chance}."


def _tuning(summary: Summary) -> Iterator[str]:
    """Yield the methods sentences on a sweep's search and its choice."""
    config, standing = summary["config"], summary["standing"]
    data = _listed(map(_file, config["train"])) if config["train"] else "argray's bundled sample"
    dev = f"from {_listed(map(_file, config['dev']))}" if config["dev"] else "held out from the training data"
    yield f"We tuned its {summary['task']} model (preset “{config['preset']}”) on {data}."
    search = "a grid search" if config["search"] == "grid" else "Optuna's TPE sampler (Akiba et al., 2019)"
    space = "; ".join(_dimension(name, values) for name, values in summary["space"].items())
    yield f"Settings were chosen by {search}: {space}."
    if config["search"] == "optuna" and config["early_stopping"]:
        yield "ASHA (Li et al., 2020) let only the best third of the trials go on at each check."
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["trials"].items())
    yield (
        f"We ran {counted(sum(summary['trials'].values()), 'trial')} ({statuses}), each scored at its best "
        f"epoch on {counted(standing['dev_rows'], 'dev row')} {dev} (seed {config['seed']})."
    )
    yield sweep_outcome(summary)
    kept = _listed(f"{name} {_setting(value)}" for name, value in summary["best"].items())
    yield f"The kept trial had {kept}."
    yield "The same rows chose it, so its score is optimistic."
    yield from _machinery(summary["provenance"])


def _evaluating(result: Summary) -> Iterator[str]:
    """Yield the methods sentences on how a model was tested."""
    made = result["provenance"]
    models = made["models"]
    files = _listed(f"{_file(file['path'])}, hash {file['hash']}" for file in made["inputs"])
    rows = f"{counted(result['n'], 'row')} of {result['data']} data ({files})"
    yield f"We tested {_model(models['model'])} on {rows}."
    if result.get("left_out", {}).get("rows"):
        yield left_out_sentence(result["left_out"])
    if "conditions" in result:
        yield from _adding_noise(result)
    if "stance" in models:
        yield f"Stance was classified by {_model(models['stance'])}."
    if "against" in models:
        yield f"It was compared with {_model(models['against'])} on the same rows, by a paired bootstrap."
    if unit := result.get("resampled"):
        drawn = "single rows" if unit == "row" else f"whole {unit}s"
        yield f"Intervals are 95% bootstrap intervals that resample {drawn}."
    yield from _machinery(made)


def _reproducing(summary: Summary) -> Iterator[str]:
    sizes, seeds = summary["sizes"], summary["config"]["seeds"]
    yield (
        f"We trained the models of a paper ({summary['paper']}) with {seeds} seed(s) each on "
        f"{sizes['train']:,} rows of {summary['data']} data, and tested them on {summary['n']:,}."
    )
    yield f"Intervals are 95% bootstrap intervals over {summary['resampled']}s{' and seeds' * (seeds > 1)}."
    yield from _machinery(summary["provenance"])


def _paragraph(summary: Summary) -> str:
    made = summary.get("provenance", {})
    sentences = [
        f"We used argray {made['argray']} (run on {made['date'][:10]})." if made else "We used argray."
    ]
    if "agreement" in summary:
        sentences += _auditing(summary)
    elif made.get("command", "score") == "score" and "links" in summary:
        sentences += _scoring(summary)
    elif "llm" in made:
        sentences += _labelling(summary)
    elif made.get("command") == "index":
        sentences += _indexing(summary)
    elif made.get("command") == "reproduce":
        sentences += _reproducing(summary)
    elif "standing" in summary:
        sentences += _tuning(summary)
    elif "model" in made.get("models", {}):
        sentences += _evaluating(summary)
    else:
        sentences += [*(_reading(summary) if "kept" in summary else ()), *_machinery(made)]
    return " ".join(dict.fromkeys(sentences))  # an index and its scoring may have run the same embedder


def methods_paragraph(summary: Summary) -> str:
    """Write a paper's methods paragraph and its references, from `summary.json` or `metrics.json`."""
    paragraph, made = _paragraph(summary), summary.get("provenance", {})
    version = f", version {made['argray']}" if made else ""
    works = [work for cited, work in _WORKS.items() if cited in paragraph]
    return "\n".join([paragraph, "", f"The argray contributors. argray{version}. Software.", *works])
