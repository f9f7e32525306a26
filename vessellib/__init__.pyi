from .agreement import compute_agreement as compute_agreement
from .annotator.widget import Annotator as Annotator
from .batch.evaluate import Evaluation as Evaluation
from .batch.evaluate import evaluate_files as evaluate_files
from .batch.measure import measure_files as measure_files
from .batch.results_directory import write_report as write_report
from .batch.segment import segment_files as segment_files
from .bootstrap import bootstrap_difference as bootstrap_difference
from .datasets.phantoms import phantom as phantom
from .datasets.public import load_dataset as load_dataset
from .edge_aware.bilateral import BilateralGate as BilateralGate
from .edge_aware.bilateral import bilateral_filter as bilateral_filter
from .edge_aware.mixup import mix_batch as mix_batch
from .edge_aware.refinement import find_reliable_regions as find_reliable_regions
from .edge_aware.refinement import refine_edges as refine_edges
from .errors import InputError as InputError
from .image.fov import field_of_view as field_of_view
from .io.images import read_image as read_image
from .io.images import read_pixel_spacing as read_pixel_spacing
from .io.labels import read_mask as read_mask
from .io.labels import read_scribble as read_scribble
from .io.metadata import PixelSpacing as PixelSpacing
from .loading import load_model as load_model
from .metrics import score as score
from .model import Model as Model
from .model import Segmentation as Segmentation
from .morphometry import measure as measure
from .nn.batches import Batch as Batch
from .nn.losses import balanced_cross_entropy as balanced_cross_entropy
from .nn.losses import partial_cross_entropy as partial_cross_entropy
from .samples import Sample as Sample
from .scribbles.simulate import simulated_scribbles as simulated_scribbles
from .training import train as train

__all__: list[str]
__version__: str
