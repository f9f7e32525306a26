import pathlib  # lazy_loader rejects "from pathlib import"

from . import palette as palette
from .exercises.checks import check_answer as check_answer
from .experiments.cache import load_packaged_model as load_packaged_model
from .experiments.catalogue import ABLATION_RECIPES as ABLATION_RECIPES
from .experiments.catalogue import CONTROL_RECIPES as CONTROL_RECIPES
from .experiments.catalogue import PAPER_DATASETS as PAPER_DATASETS
from .experiments.catalogue import QUICK_RUN as QUICK_RUN
from .experiments.catalogue import TABLE_1_RECIPES as TABLE_1_RECIPES
from .experiments.catalogue import TABLES as TABLES
from .experiments.class_features import collect_run_features as collect_run_features
from .experiments.corrections import simulate_corrections as simulate_corrections
from .experiments.data import describe_data as describe_data
from .experiments.data import describe_run as describe_run
from .experiments.data import find_masked_index as find_masked_index
from .experiments.data import load_development_samples as load_development_samples
from .experiments.data import load_sample as load_sample
from .experiments.data import load_samples as load_samples
from .experiments.data import load_scribbles as load_scribbles
from .experiments.examples import get_reference_mask as get_reference_mask
from .experiments.examples import load_retina as load_retina
from .experiments.examples import resolve_dataset as resolve_dataset
from .experiments.examples import (
    simulate_sample_annotation as simulate_sample_annotation,
)
from .experiments.published import GUO_SCORES as GUO_SCORES
from .experiments.records import bootstrap_mean as bootstrap_mean
from .experiments.records import compare_runs as compare_runs
from .experiments.records import format_mean_and_spread as format_mean_and_spread
from .experiments.records import get_mean_score as get_mean_score
from .experiments.records import get_paired_differences as get_paired_differences
from .experiments.records import get_recorded_settings as get_recorded_settings
from .experiments.records import get_training_minutes as get_training_minutes
from .experiments.records import read_image_scores as read_image_scores
from .experiments.run import DATASET_TITLES as DATASET_TITLES
from .experiments.run import Run as Run
from .experiments.scored_samples import describe_sample as describe_sample
from .experiments.scored_samples import (
    describe_scored_samples as describe_scored_samples,
)
from .experiments.scored_samples import load_scored_sample as load_scored_sample
from .experiments.training import fit_run_projection as fit_run_projection
from .experiments.training import get_settings as get_settings
from .experiments.training import load_training_data as load_training_data
from .experiments.training import train_model as train_model
from .figures.animation import show_annotator_animation as show_annotator_animation
from .figures.bilateral import compute_gate_gains as compute_gate_gains
from .figures.comparators import plot_crf_loss_by_width as plot_crf_loss_by_width
from .figures.comparators import render_cyclemix_steps as render_cyclemix_steps
from .figures.comparators import show_dbdm_diagram as show_dbdm_diagram
from .figures.comparison import show_method_comparison as show_method_comparison
from .figures.comparison import show_model_errors as show_model_errors
from .figures.corrections import plot_edge_pair as plot_edge_pair
from .figures.corrections import show_background_rules as show_background_rules
from .figures.diagrams import Box as Box
from .figures.diagrams import show_diagram as show_diagram
from .figures.display import show_figure as show_figure
from .figures.display import show_markdown as show_markdown
from .figures.display import show_parameters as show_parameters
from .figures.display import show_source as show_source
from .figures.display import show_table as show_table
from .figures.example_directory import (
    prepare_example_directories as prepare_example_directories,
)
from .figures.hysteresis import plot_discriminant as plot_discriminant
from .figures.hysteresis import plot_roc as plot_roc
from .figures.hysteresis import plot_score_histograms as plot_score_histograms
from .figures.hysteresis import plot_threshold_search as plot_threshold_search
from .figures.hysteresis import show_hysteresis_diagram as show_hysteresis_diagram
from .figures.mixup import render_box_placements as render_box_placements
from .figures.mixup import render_mixtures as render_mixtures
from .figures.mixup import render_patch as render_patch
from .figures.mixup import sample_training_batch as sample_training_batch
from .figures.panels import find_densest_window as find_densest_window
from .figures.panels import find_vessel_window as find_vessel_window
from .figures.panels import get_ground_truth_panel as get_ground_truth_panel
from .figures.panels import show_panels as show_panels
from .figures.plots import create_axes as create_axes
from .figures.plots import create_image_axes as create_image_axes
from .figures.plots import plot_curves as plot_curves
from .figures.plots import plot_dots as plot_dots
from .figures.plots import plot_intervals as plot_intervals
from .figures.plots import plot_losses as plot_losses
from .figures.plots import show_axes as show_axes
from .figures.refinement import plot_edges as plot_edges
from .figures.refinement import plot_rays as plot_rays
from .figures.refinement import plot_tangent as plot_tangent
from .figures.rendering import draw_outline as draw_outline
from .figures.rendering import draw_paths as draw_paths
from .figures.rendering import draw_scribble as draw_scribble
from .figures.rendering import get_error_legend as get_error_legend
from .figures.rendering import render_error_map as render_error_map
from .figures.rendering import render_errors as render_errors
from .figures.rendering import render_image as render_image
from .figures.rendering import render_labels as render_labels
from .figures.rendering import render_normalised_image as render_normalised_image
from .figures.rendering import render_overlay as render_overlay
from .figures.rendering import render_soft_labels as render_soft_labels
from .figures.shortest_paths import plot_grid_search as plot_grid_search
from .figures.shortest_paths import show_search_front as show_search_front
from .figures.sliders import show_sliders as show_sliders
from .figures.stages import describe_training_data as describe_training_data
from .figures.stages import generate_training_batches as generate_training_batches
from .figures.stages import show_two_stage_diagram as show_two_stage_diagram
from .figures.stages import show_unet_diagram as show_unet_diagram
from .figures.threshold_curves import plot_dice_by_threshold as plot_dice_by_threshold
from .figures.tube_fit import draw_hollow_vessels as draw_hollow_vessels
from .figures.tube_fit import (
    render_hard_negative_example as render_hard_negative_example,
)
from .figures.verdicts import show_verdicts as show_verdicts
from .palette import ERROR_LEGEND as ERROR_LEGEND
from .palette import LABEL_LEGEND as LABEL_LEGEND
from .palette import OVERLAY_LEGEND as OVERLAY_LEGEND
from .palette import SCRIBBLE_LEGEND as SCRIBBLE_LEGEND
from .tables.ablation_step import build_ablation_step_table as build_ablation_step_table
from .tables.ablation_step import describe_effects as describe_effects
from .tables.annotator_tables import build_correction_table as build_correction_table
from .tables.annotator_tables import read_correction_curves as read_correction_curves
from .tables.box_statistics import build_box_table as build_box_table
from .tables.gpu_tables import GPU_TABLE_CAPTION as GPU_TABLE_CAPTION
from .tables.gpu_tables import build_gpu_table as build_gpu_table
from .tables.gpu_tables import compare_gpu_steps as compare_gpu_steps
from .tables.gpu_tables import read_gpu_curves as read_gpu_curves
from .tables.guo_claims import build_guo_claims_table as build_guo_claims_table
from .tables.guo_tables import GUO_TABLE_CAPTION as GUO_TABLE_CAPTION
from .tables.guo_tables import THRESHOLD_TABLE_CAPTION as THRESHOLD_TABLE_CAPTION
from .tables.guo_tables import build_guo_table as build_guo_table
from .tables.guo_tables import build_implied_area_table as build_implied_area_table
from .tables.guo_tables import build_published_table as build_published_table
from .tables.guo_tables import build_reproduction_table as build_reproduction_table
from .tables.guo_tables import build_sweep_table as build_sweep_table
from .tables.guo_tables import build_threshold_table as build_threshold_table
from .tables.guo_tables import build_weight_table as build_weight_table
from .tables.guo_tables import compare_ablation_steps as compare_ablation_steps
from .tables.guo_tables import compare_recipes as compare_recipes
from .tables.guo_tables import describe_refinement_gain as describe_refinement_gain
from .tables.guo_tables import describe_reliable_coverage as describe_reliable_coverage
from .tables.guo_tables import estimate_prevalence as estimate_prevalence
from .tables.guo_tables import tabulate_thresholds as tabulate_thresholds
from .tables.hysteresis_claims import (
    build_hysteresis_claims_table as build_hysteresis_claims_table,
)
from .tables.hysteresis_tables import RATE_HEADINGS as RATE_HEADINGS
from .tables.hysteresis_tables import (
    build_operating_point_table as build_operating_point_table,
)
from .tables.hysteresis_tables import (
    build_partial_area_table as build_partial_area_table,
)
from .tables.model_tables import build_calibre_table as build_calibre_table
from .tables.model_tables import build_measurement_table as build_measurement_table
from .tables.notebook_scores import read_scores as read_scores
from .tables.provenance_tables import build_provenance_table as build_provenance_table
from .tables.provenance_tables import describe_commits as describe_commits
from .tables.quality_control_table import (
    build_quality_control_table as build_quality_control_table,
)
from .tables.results import HEADLINE_CAPTION as HEADLINE_CAPTION
from .tables.results import RECORDED_CAPTION as RECORDED_CAPTION
from .tables.results import build_comparison_table as build_comparison_table
from .tables.results import build_dice_table as build_dice_table
from .tables.results import build_headline_table as build_headline_table
from .tables.results import build_score_table as build_score_table
from .tables.results import describe_best_comparators as describe_best_comparators
from .tables.roc import compute_roc_data as compute_roc_data
from .tables.roc import read_recorded_roc_data as read_recorded_roc_data
from .tables.scores import describe_change as describe_change
from .tables.scores import score_labels as score_labels
from .tables.scores import score_models as score_models
from .tables.scores import summarise_scribbles as summarise_scribbles
from .tables.speed import (
    build_benchmark_provenance_table as build_benchmark_provenance_table,
)
from .tables.speed import build_speedup_table as build_speedup_table
from .tables.speed import build_timing_table as build_timing_table
from .tables.speed import compute_memory_ratio as compute_memory_ratio
from .tables.speed import compute_time_ratio as compute_time_ratio
from .tables.speed import describe_benchmarks as describe_benchmarks
from .tables.speed import read_timings as read_timings
from .tables.summary import join_phrases as join_phrases
from .tables.summary import summarise_reproduction as summarise_reproduction
from .tables.tube_fit_tables import build_effort_table as build_effort_table
from .tables.tube_fit_tables import build_fine_tuning_table as build_fine_tuning_table
from .tables.tube_fit_tables import (
    build_human_scribble_table as build_human_scribble_table,
)
from .tables.tube_fit_tables import build_pretraining_table as build_pretraining_table
from .tables.tube_fit_tables import (
    build_training_size_table as build_training_size_table,
)

__all__: list[str]
LIBRARY_DIRECTORY: pathlib.Path
PACKAGE_DIRECTORY: pathlib.Path
PROJECT_DIRECTORY: pathlib.Path
RESULTS_DIRECTORY: pathlib.Path
