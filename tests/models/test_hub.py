"""What an `hf:` name stands for, and how it is fetched."""

from pathlib import Path

import numpy as np
import pytest
from support import tiny_models as tiny
from support.features import intent_folder, labelled
from support.model_hub import serving_hub

from fullcount.core.errors import InputError, OutageError
from fullcount.models import downloads, hub
from fullcount.models.embedded import choice, source
from fullcount.models.embedded.model import EmbeddedModel

LARGE = b"GGUF" + bytes(range(256)) * 24_000


@pytest.fixture
def site(monkeypatch, tmp_path):
    with serving_hub(monkeypatch, tmp_path) as started:
        started.add("o/m", tiny.safetensors_folder("m")[0])
        weights = Path(tiny.gguf_file("m.gguf", "llama")).read_bytes()
        started.repos["o/m-GGUF"] = {"m-f16.gguf": weights + b"1", "m-Q4_K_M.gguf": weights}
        yield started


def origin(name):
    return EmbeddedModel(name, name, 64).describe().details["origin"]


@pytest.mark.parametrize(
    ("names", "best"),
    [
        ("m-fp16 m-q4", "m-q4"),
        ("m-f16 m-bf16 m-Q2_K", "m-Q2_K"),
        ("m-Q8_0 m-IQ4_XS m-Q4_0_4_4 m-Q4_0", "m-Q4_0"),
        ("mtp-m-Q4_K_M eagle3-m-Q4_K_M dflash-m-Q4_K_M mmproj-Q4_K_M m-Q8_0", "m-Q8_0"),
        ("imatrix a.imatrix imatrix_m m-f16", "m-f16"),
        ("m-f16 m-Q4_K_M-imatrix", "m-Q4_K_M-imatrix"),
        ("q4/m-00002-of-00002 q4/m-00001-of-00002 m-f32", "q4/m-00001-of-00002"),
    ],
)
def test_the_file_chosen_is_a_whole_model_in_four_bits_if_there_is_one(names, best):
    assert choice.preferred(f"{name}.gguf" for name in names.split()) == f"{best}.gguf"


def test_a_name_means_the_same_weights_whether_or_not_the_publisher_has_a_gguf(site):
    assert origin("hf:o/m") == "converted here"
    assert not any(name.endswith(".gguf") for name, _ in site.sent)


def test_a_quantisation_can_be_named_and_one_that_is_absent_lists_the_rest(site):
    assert origin("hf:o/m:Q4_K_M") == origin("hf:o/m-GGUF:q4_k_m") == "o/m-GGUF/m-Q4_K_M.gguf"
    assert EmbeddedModel("m", "hf:o/m:Q4_0", 64).describe().quantisation == "Q4_0"
    with pytest.raises(InputError, match="no Q6_K file; it has Q4_K_M, F16"):
        source.locate("hf:o/m-GGUF:Q6_K")


def test_a_model_that_cannot_be_converted_comes_from_its_publisher_and_the_report_says_so(
    site, evaluate
):
    site.add("o/m", tiny.safetensors_folder("m", "mamba")[0])
    folder = intent_folder([labelled("a", "unknown")], model="hf:o/m")
    assert "o/m-GGUF/m-Q4_K_M.gguf" in evaluate(folder, "--model-only").out


def test_with_no_such_file_it_is_refused_before_its_weights_are_fetched(site):
    site.add("o/other", tiny.safetensors_folder("m", "mamba")[0])
    with pytest.raises(InputError, match=r'"mamba".*base_model:quantized:o/other'):
        source.locate("hf:o/other")
    assert site.sent == [("config.json", 0)]


@pytest.mark.parametrize(
    ("repo", "other"),
    [
        ("google/gemma-3-1b-it", "hf:ggml-org/gemma-3-1b-it-GGUF"),
        ("microsoft/Phi-4-mini-instruct", "hf:unsloth/Phi-4-mini-instruct-GGUF"),
        ("Qwen/Qwen3.5-2B", "hf:unsloth/Qwen3.5-2B-GGUF"),
        ("meta-llama/Llama-3.2-1B-Instruct", "hf:bartowski/Llama-3.2-1B-Instruct-GGUF"),
    ],
)
def test_a_well_known_model_that_cannot_be_had_names_one_that_can(site, repo, other):
    site.repos[repo], site.faults["resolve"] = site.repos["o/m"], 401
    with pytest.raises(InputError, match=other) as refusal:
        source.locate(f"hf:{repo}")
    assert ("token" in str(refusal.value).lower(), site.sent) == (False, [])


def test_a_cut_download_is_an_error_and_the_next_goes_on_from_the_cut(site):
    site.repos["o/m-GGUF"]["m-Q4_K_M.gguf"], site.cut_at = LARGE, 4_000_000
    with pytest.raises(OutageError, match="Run it again"):
        source.locate("hf:o/m:Q4_K_M")
    site.cut_at = None
    assert source.locate("hf:o/m:Q4_K_M").read_bytes() == LARGE
    assert site.sent[-2:] == [("m-Q4_K_M.gguf", 0), ("m-Q4_K_M.gguf", 4_000_000)]


def test_a_download_that_does_not_match_its_checksum_is_not_kept(site):
    site.repos["o/x"], site.cut_at = {"x.gguf": LARGE}, 1000
    with pytest.raises(OutageError):
        source.locate("hf:o/x")
    next(Path("hub").rglob("*.cut")).write_bytes(b"other bytes")
    site.cut_at = None
    with pytest.raises(OutageError, match="damaged"):
        source.locate("hf:o/x")
    assert source.locate("hf:o/x").read_bytes() == LARGE


def test_what_will_be_downloaded_is_said_with_its_size_before_it_starts(site, capsys):
    site.repos["o/x"] = {"x-Q4_0.gguf": LARGE, "x-f16.gguf": LARGE * 2}
    site.repos["o/e"] = {"config.json": b"{}", "tokenizer.json": b"{}", "model.safetensors": LARGE}
    downloads.fetch(["hf:o/e"], ["hf:o/x", "qwen3:1b"])
    said = " ".join(capsys.readouterr().err.split())
    assert said.startswith("To download from Hugging Face, once: 12 MB 6 MB hf:o/x 6 MB hf:o/e Do")
    assert source.MODELS.located("hf:o/x").read_bytes() == LARGE


def test_nothing_large_is_fetched_ahead_of_a_misspelt_name(site):
    site.repos["o/y"] = {"y-Q4_0.gguf": LARGE}
    downloads.fetch(["hf:o/absent"], ["hf:o/y"])
    assert site.sent == []


def test_a_models_files_all_come_from_one_commit(site):
    hub.download("o/m", "config.json")
    site.repos["o/m"]["config.json"], site.commit = b"newer", "d" * 40
    folder = hub.download_all("o/m", ["config.json", "model.safetensors"])
    assert (folder / "config.json").read_bytes() == b"newer"
    assert (folder / "model.safetensors").read_bytes() == site.repos["o/m"]["model.safetensors"]


@pytest.mark.parametrize("ending", ["", ":Q4_K_M", "/m-Q4_K_M.gguf"])
def test_offline_a_gguf_file_in_the_hubs_cache_is_found(site, ending):
    held = hub.download("o/m-GGUF", "m-Q4_K_M.gguf")
    site.faults["/"] = 400
    assert source.locate(f"hf:o/m-GGUF{ending}") == held


@pytest.mark.parametrize("ending", ["", ":Q4_K_M"])
def test_offline_other_weights_in_the_hubs_cache_are_named_and_not_taken(site, ending):
    held = hub.download("o/m-GGUF", "m-f16.gguf")
    site.faults["/"] = 400
    with pytest.raises(OutageError, match=r"hf:o/m-GGUF/m-f16\.gguf is here"):
        source.locate(f"hf:o/m-GGUF{ending}")
    assert source.locate("hf:o/m-GGUF/m-f16.gguf") == held


@pytest.mark.real
def test_a_ctranslate2_whisper_is_taken_by_its_hub_name(monkeypatch, tmp_path):
    from fullcount.models.speech import whisper, whisper_source

    converted = whisper_source.locate("hf:openai/whisper-base")
    with serving_hub(monkeypatch, tmp_path) as site:
        site.add("o/faster-whisper", converted)
        folder = whisper_source.locate("hf:o/faster-whisper")
    assert hub.origin(folder / "model.bin") == "o/faster-whisper"
    assert whisper.Whisper(folder, ["en"], threads=1)(np.zeros(16_000, "f4"), True) in ("", "you")


def test_half_of_a_models_shards_are_not_converted_when_the_hub_goes_away(site):
    own = site.repos["o/m"]
    own |= {f"model-0000{n}-of-00002.safetensors": own["model.safetensors"] for n in (1, 2)}
    hub.download_all(
        "o/m", [name for name in own if not name.startswith(("model.", "model-00002"))]
    )
    site.faults["/"] = 400
    with pytest.raises(OutageError):
        source.locate("hf:o/m")
