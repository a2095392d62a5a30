"""What one series is, from its own tags: a T1, T2 or FLAIR, or something to pass over."""

import re
from functools import lru_cache

from neuroonc.imaging.dicom.series import Acquisition, Series
from neuroonc.imaging.dicom.stack import T2_ECHO_MS
from neuroonc.imaging.sequences import AGENT, SURGERY, WITHOUT, Sequence, sequence_named, unaccented, words

MIN_SLICES = 8

# Why a series is passed over: by its flags, or by whole words of its description.
_OTHERS = {
    "a localiser": (
        "LOCALIZER",
        r"loc|locali[sz]\w+|\w*scout\w*|survey|3 ?pl\w*|reperage|smart ?brain|calib\w*|cal|ref ?scan",
    ),
    "diffusion": (
        "DIFFUSION ADC TRACEW FA EADC",
        r"diff\w*|difus\w*|[sd]?dwi|[de]?adc|dti|trace\w*|resolve|b ?1000",
    ),
    "perfusion": ("PERFUSION ASL", r"perf\w*|dsc|dce|p?c?asl|pwi|r?cb[vf]|dyn\w*|twist|tricks"),
    "a subtraction": ("SUB SUBTRACTION", r"sub|subtra\w*|soustr\w*|sottr\w*|sustr\w*|minus"),
    "a projection or a screenshot": ("MIP MNIP MINIP PJN RGB YBR_FULL_422", r"m?min?ip|mip|screen ?\w+"),
    "angiography": ("TOF FLOW_ENCODED", r"tof\w*|mra|mrv|angio\w*|pca|veno\w*"),
    "susceptibility-weighted": ("SWI T2_STAR", r"swip?|swan|t2 ?star|t2s|ha?emo\w*|medic|merge|ven ?bold"),
    "echo-planar": ("EP", r"bold|fmri|ep2d"),
    "a map": ("T1_MAP T2_MAP PHASE P", r"\w*map|mapping|uni|inv[12]"),
    "another contrast": ("STIR", r"stir|dir|psir|ciss|fiesta\w*|b ?ffe|trufi\w*"),
    "not of the brain": (
        "",
        r"\w?spine|hws|bws|lws|rachis|cervical\w*|lumbar|thoracic|neck|orbit\w*|iac|pituitary",
    ),
}
_OTHERS_NAMED = {reason: re.compile(rf"\b(?:{names})\b") for reason, (_, names) in _OTHERS.items()}
_CONTRASTS = {"FLUID_ATTENUATED": Sequence.FLAIR, "T1": Sequence.T1, "T2": Sequence.T2}  # of enhanced files
_OTHER_PARTS = re.compile(r"SPINE|ABDOMEN|PELVIS|CHEST|KNEE|LIVER|PROSTATE|BREAST|HEART|SHOULDER")
_AGENT = rf"{AGENT}|mdc|civ|cte|ktr|dotarem|multihance|prohance|clariscan|magnevist|omniscan|inj\w*"
_PLAIN = re.compile(
    rf"\b(?:(?:{WITHOUT}) ?(?:{_AGENT})|o ?km|(?:t1w?)?pre|nat(?:i[vf]\w*)?|plain|wo|w o"
    r"|basale?|simple|ss gado|kontrasts\wz)\b"
)
# Words that only seem to be about this series' contrast: surgery, fat saturation, the whole exam's title.
_BESIDE = re.compile(
    rf"\b(?:pre ?(?:{SURGERY})|(?:wo|w o|con) (?:fs|fat\w*|sat\w*|sup\w*|mtc?)"
    rf"|(?:w (?:and )?w ?o|w ?o (?:and )?w|with (?:and )?without|without (?:and )?with|pre (?:and )?post)"
    rf"(?: (?:iv )?contrast)?)\b"
)
_NO_WORDS = re.compile(  # in other scripts, or with punctuation that matters
    r"(?i)(?P<plain>\bs/ ?(?:c\w*|gd|gado|mdc)\b|без ?контр\w*|натив\w*|平扫|単純|造影前|非造影)"
    r"|(?P<contrast>\bw/ *$|c\+|контраст\w*|增强|造影|조영)"
)
_CONTRAST = re.compile(rf"\b(?:(?:post)?(?:{_AGENT})|mkm)\b")


def weighting(series: Series) -> Sequence | str:
    """T1 (with or without contrast), T2 or FLAIR; otherwise why it is none of them."""
    made, text = series.acquisition, _text(series.description)
    if made.modality != "MR":
        return "a segmentation" if made.modality == "SEG" else f"not MRI ({made.modality or 'no modality'})"
    for reason, (flags, _) in _OTHERS.items():
        if made.flags.intersection(flags.split()) or _OTHERS_NAMED[reason].search(text):
            return reason
    if _OTHER_PARTS.search(made.body_part):
        return "not of the brain"
    named, timed = _by_name(series), _by_timing(made)
    if not named and "ANGIO" in made.flags:
        return "angiography"
    if named is Sequence.FLAIR and timed is Sequence.T2 and not made.inversion:
        return named  # some scanners keep the inversion time in a private tag
    found = timed or (Sequence.T1 if named is Sequence.T1C else named)
    return found or "not recognised as T1, T2 or FLAIR"


def says_contrast(series: Series) -> bool | None:
    """Whether its description puts it after the injection or before; None if it says neither."""
    text = " ".join(_BESIDE.sub("", _text(series.description)).split())
    if _PLAIN.search(text):
        return False
    return True if _CONTRAST.search(text) or sequence_named(text.split()) is Sequence.T1C else None


def may_be_enhanced(series: Series) -> bool:
    """Whether a plain T1 is only a guess: it names the agent, and nothing says that it came before it."""
    return series.acquisition.agent and says_contrast(series) is None and not series.acquisition.injected


def is_named(series: Series) -> bool:
    """Timing alone cannot tell a T1 from a calibration scan."""
    return _by_name(series) is not None


def is_derived(series: Series) -> bool:
    """Not by "MPR" in the description, which is also short for MPRAGE."""
    return bool(series.acquisition.flags & {"DERIVED", "MPR", "REFORMATTED", "PROJECTION IMAGE"})


def _by_name(series: Series) -> Sequence | None:
    made = series.acquisition
    named = (sequence_named(_text(name).split()) for name in (series.description, made.protocol))
    return next(filter(None, (*named, *(s for flag, s in _CONTRASTS.items() if flag in made.flags))), None)


def _by_timing(made: Acquisition) -> Sequence | str | None:
    repetition, echo, inversion = made.repetition, made.echo, made.inversion
    if not repetition or not echo:
        return None
    if made.flags & {"GR", "GRADIENT"} and not made.flags & {"SE", "SPIN"}:
        return Sequence.T1 if echo < 10 else "susceptibility-weighted" if echo < T2_ECHO_MS else None
    if inversion and inversion < 350 and repetition > 1500:
        return "another contrast"
    if echo >= T2_ECHO_MS and repetition >= 1000:
        return Sequence.T2 if not inversion else Sequence.FLAIR if inversion >= 1300 else None
    if echo < 40 and (repetition < 1000 or (inversion and inversion < 1300)):
        return Sequence.T1
    return "proton density" if echo < 40 and repetition > 1800 and not inversion else None


@lru_cache(4096)
def _text(description: str) -> str:
    return " ".join(words(_NO_WORDS.sub(lambda found: f" {found.lastgroup} ", unaccented(description))))
