"""`surgicue evaluate`"""

from surgicue.cli import options


def evaluate(
    model: options.ModelPath,
    dataset: options.DatasetPath,
    relaxed: options.Relaxed = False,
    pooled: options.Pooled = False,
    timed: options.Timed = None,
    fetch_threshold: options.FetchThreshold = None,
    as_json: options.AsJson = False,
) -> None:
    """Score a model on the test split."""
    import surgicue
    from surgicue.cli.progress import ConsoleProgress
    from surgicue.cli.score_tables import print_scores
    from surgicue.datasets.dataset_file import load_dataset
    from surgicue.jobs import evaluate as job

    scores = job.evaluate(
        surgicue.load(model),
        load_dataset(dataset),
        relaxed=relaxed,
        pooled=pooled,
        timed_instruments=timed,
        fetch_threshold=fetch_threshold,
        progress=ConsoleProgress(),
    )
    print_scores(scores, as_json)
