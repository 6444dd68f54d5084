"""How often two independent runs of the labeller agree: python -m recipes.labels.agreement"""

from sklearn.metrics import cohen_kappa_score

from recipes.labels.join import LABELS, all_labels, read_labels


def agreement() -> dict[str, float]:
    """Targets agree when the scope does, and one run's best sentence is among the other's."""
    first = {(label["thread"], label["comment"]): label["paragraphs"] for label in all_labels()}
    pairs = [
        pair
        for label in read_labels(LABELS.with_name("unquoted-again.jsonl"))
        for pair in zip(first[label["thread"], label["comment"]], label["paragraphs"], strict=True)
    ]
    (_, scopes, targets, stances), (_, other_scopes, other_targets, other_stances) = (
        zip(*run, strict=True) for run in zip(*pairs, strict=True)
    )
    same = [
        scope == other_scope and (not some or some[0] in others or others[0] in some)
        for scope, other_scope, some, others in zip(scopes, other_scopes, targets, other_targets, strict=True)
    ]
    return {
        "paragraphs": len(pairs),
        "target": sum(same) / len(pairs),
        "scope kappa": cohen_kappa_score(scopes, other_scopes),
        "stance": sum(one == other for one, other in zip(stances, other_stances, strict=True)) / len(pairs),
        "stance kappa": cohen_kappa_score(stances, other_stances),
    }


if __name__ == "__main__":
    for name, value in agreement().items():
        print(f"{name}: {value:.3g}")
