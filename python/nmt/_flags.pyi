"""The flags as keyword arguments. tools/make-stubs writes this file."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

from ._calls import StrPath

class TrainFlags(TypedDict, total=False):
    preset: str | None
    train_src: StrPath | Sequence[StrPath] | None
    train_tgt: StrPath | Sequence[StrPath] | None
    train_tsv: StrPath | Sequence[StrPath] | None
    train_csv: StrPath | Sequence[StrPath] | None
    train_tmx: StrPath | Sequence[StrPath] | None
    train_dir: StrPath | None
    src_suffix: str | None
    tgt_suffix: str | None
    valid_src: StrPath | Sequence[StrPath] | None
    valid_tgt: StrPath | Sequence[StrPath] | None
    valid_tsv: StrPath | Sequence[StrPath] | None
    valid_csv: StrPath | Sequence[StrPath] | None
    valid_tmx: StrPath | Sequence[StrPath] | None
    tsv_columns: Sequence[str | int] | None
    src_lang: str | Sequence[str] | None
    tgt_lang: str | Sequence[str] | None
    valid_src_lang: str | Sequence[str] | None
    valid_tgt_lang: str | Sequence[str] | None
    src_vocab_size: int | Sequence[int] | None
    src_words_min_frequency: int | Sequence[int] | None
    src_vocab: StrPath | None
    tgt_vocab_size: int | Sequence[int] | None
    tgt_words_min_frequency: int | Sequence[int] | None
    tgt_vocab: StrPath | None
    word_list: bool | None
    text_rules: int | None
    src_seq_length: int | None
    tgt_seq_length: int | None
    features_vocabs_prefix: StrPath | None
    time_shift_feature: bool | None
    subword_vocab_size: int | None
    subword_type: str | None
    subword_joint: bool | None
    subword_coverage: float | None
    subword_byte_fallback: bool | None
    subword_symbols: str | Sequence[str] | None
    subword_sample: int | None
    src_subword_model: StrPath | None
    tgt_subword_model: StrPath | None
    mono_tgt: StrPath | Sequence[StrPath] | None
    mono_lang: str | Sequence[str] | None
    data: StrPath | None
    demo: bool | None
    save_vocab: StrPath | None
    augment: bool | None
    subword_dropout: float | None
    max_batch_size: int | None
    max_tokens: int | None
    uneven_batches: bool | None
    sort: bool | None
    corpus_weights: float | Sequence[float] | None
    sample: int | None
    sample_type: str | None
    curriculum: int | None
    accum_count: int | None
    layers: int | None
    enc_layers: int | None
    dec_layers: int | None
    rnn_type: str | None
    rnn_size: int | None
    word_vec_size: int | None
    src_word_vec_size: int | Sequence[int] | None
    tgt_word_vec_size: int | Sequence[int] | None
    feat_merge: str | None
    feat_vec_size: int | None
    feat_vec_exponent: float | None
    encoder_type: str | None
    pdbrnn_reduction: int | None
    pdbrnn_merge: str | None
    brnn_merge: str | None
    bridge: str | None
    residual: bool | None
    input_feed: bool | None
    global_attention: str | None
    share_decoder_embeddings: bool | None
    dropout: float | None
    dropout_type: str | None
    dropout_input: bool | None
    fix_word_vecs_enc: bool | None
    fix_word_vecs_dec: bool | None
    param_init: float | None
    unigram_bias: bool | None
    pre_word_vecs_enc: StrPath | None
    pre_word_vecs_dec: StrPath | None
    optim: str | None
    learning_rate: float | None
    adam_beta1: float | None
    adam_beta2: float | None
    weight_decay: float | None
    max_grad_norm: float | None
    label_smoothing: float | None
    sampled_softmax: int | None
    sparse_gradient: bool | None
    split_generator: bool | None
    warmup_steps: int | None
    learning_rate_decay: float | None
    decay: str | None
    start_decay_at: int | None
    start_decay_score_delta: float | None
    decay_share: float | None
    min_learning_rate: float | None
    decay_method: str | None
    average_decay: float | None
    ensemble: int | None
    valid_names: str | Sequence[str] | None
    hold_out: int | None
    valid_every: int | None
    validation_metric: str | None
    bleu_tokenize: str | None
    early_stopping: int | None
    tune_search: str | None
    start_epoch: int | None
    end_epoch: int | None
    max_steps: int | None
    time_limit: float | None
    seed: int | None
    report_every: int | None
    dry_run: bool | None
    profiler_depth: int | None
    profiler_output: StrPath | None
    profiler_trace: StrPath | None
    profiler_trace_skip: int | None
    profiler_trace_steps: int | None
    profiler_steps: int | None
    advise: bool | None
    save_model: StrPath | None
    save_every: int | None
    save_every_minutes: float | None
    save_every_epochs: int | None
    keep_checkpoints: int | None
    train_from: StrPath | None
    update_vocab: str | None
    continue_: bool | None
    resume: bool | None
    overwrite: bool | None
    precision: str | None
    threads: int | None
    gemm: str | None
    blas_library: StrPath | None
    backend: str | None
    gpuid: int | Sequence[int] | None
    fallback_to_cpu: bool | None
    cudnn: str | None
    cuda_graphs: bool | None
    comm_timeout: float | None
    metrics_port: int | None
    metrics_host: str | None
    tensorboard_dir: StrPath | None
    log_level: str | None
    log_file: StrPath | None
    log_tag: str | None
    config: StrPath | None
    save_config: StrPath | None

class TranslateFlags(TypedDict, total=False):
    detokenize_output: bool | None
    output_attention: bool | None
    output_alignment: bool | None
    split_sentences: bool | None
    protect: bool | None
    protect_pattern: str | Sequence[str] | None
    src_lang: str | None
    tgt_lang: str | None
    glossary: StrPath | Mapping[str, str] | None
    beam_size: int | None
    batch_size: int | None
    max_sent_length: int | None
    max_length_ratio: float | None
    min_sent_length: int | None
    block_ngram_repeat: int | None
    n_best: int | None
    length_ratio: float | None
    length_norm: float | None
    coverage_norm: float | None
    eos_norm: float | None
    max_num_unks: float | None
    replace_unk: bool | None
    phrase_table: StrPath | None
    lexical_constraints: bool | None
    sampling_topk: int | None
    sampling_temperature: float | None
    seed: int | None
    mbr: int | None
    html: bool | None

class LoadFlags(TranslateFlags, total=False):
    shortlist: bool | None
    target_subdict: StrPath | None
    precision: str | None
    threads: int | None
    gemm: str | None
    blas_library: StrPath | None
    backend: str | None
    gpuid: int | None
    fallback_to_cpu: bool | None
    cudnn: str | None
    cuda_graphs: bool | None
