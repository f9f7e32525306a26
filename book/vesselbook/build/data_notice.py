"""The first page's notice on datasets that were missing when the book was built."""

import os

from vesselbook.experiments.examples import list_present_datasets

# The publishing workflow sets this variable to the dataset's title.
FAILED_DOWNLOAD_VARIABLE = "VESSELLIB_FAILED_DOWNLOAD"
NO_DATASET_TEXT = (
    "This copy of the book was built without the public datasets. Unless their "
    "captions name other data, its figures show one photograph of a retina and "
    "synthetic images."
)
RECORDS_TEXT = "Tables that are marked *Recorded* come from stored runs on real data."


def render_data_notice() -> str:
    """Return a MyST admonition, or an empty text if no dataset was missed."""
    failed_dataset = os.environ.get(FAILED_DOWNLOAD_VARIABLE)
    sentences = []
    if failed_dataset:
        sentences.append(f"**The download of {failed_dataset} failed.**")
    if not list_present_datasets():
        sentences.append(NO_DATASET_TEXT)
    if not sentences:
        return ""
    kind = "warning" if failed_dataset else "note"
    return f"```{{{kind}}}\n{' '.join(sentences)} {RECORDS_TEXT}\n```\n"
