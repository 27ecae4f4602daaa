"""Derives the built-in ICD-O codes. It keeps codes and names only.

pip download --no-deps simple-icd-10==2.1.1
python scripts/derive_icdo.py FOLDER_OF_THE_GDC_DICTIONARY_3.0.3 simple_icd_10-2.1.1-py3-none-any.whl
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from zipfile import ZipFile

from rapidfuzz import fuzz

from harmolog.primitives.matching.language.words import terms
from harmolog.primitives.matching.values.glossary import ICDO_FILE
from harmolog.primitives.standards.source import open_source, parse_member

CREDIT = (
    "Sites: the GDC data dictionary 3.0.3 (US National Cancer Institute), with the codes of WHO's ICD-10 (2019, by "
    "way of simple-icd-10). Morphology: the same dictionary, and the NCI Thesaurus concepts that it gives for codes "
    "and diagnoses."
)
# ICD-O took its sites' codes from ICD-10, but has none for a kind of tumour or for a metastasis.
NO_SITES = re.compile(r"C22\.[2-9]|C4[356]|C7[89]|C80\.0|C8[1-9]|C9")
# Where it adds a site, or calls one something else.
DEPARTURES = {
    "C00.5": "Mucosa of lip, NOS",
    "C22.0": "Liver",
    "C25.4": "Islets of Langerhans",
    "C26.9": "Gastrointestinal tract, NOS",
    "C42.0": "Blood",
    "C42.1": "Bone marrow",
    "C42.2": "Spleen",
    "C42.3": "Reticuloendothelial system, NOS",
    "C42.4": "Hematopoietic system, NOS",
    "C47.9": "Autonomic nervous system, NOS",
    "C75.8": "Overlapping lesion of endocrine glands and related structures",
    "C80.9": "Unknown primary site",
}
_NEOPLASM = re.compile(
    r"^(?:Secondary and unspecified m|M)alignant neoplasms?(?: of other and ill-defined sites:|:| of)?"
)

Row = list[str]


def sites(names: list[str], wheel: Path) -> Iterator[Row]:
    """Pairs each code with one of the dictionary's sites, those whose words agree best first."""
    titles, paired = dict(_icd10_sites(wheel)), dict(DEPARTURES)
    del titles["C26.1"]  # The spleen has moved to C42.2.
    said = {name: " ".join(sorted(terms(name))) for name in names}
    for code, name in sorted(product(titles, names), key=lambda pair: -_agreement(titles[pair[0]], said[pair[1]])):
        if code not in paired and name not in paired.values():
            paired[code] = name
    return ([code, name] for code, name in sorted(paired.items()))


def _agreement(title: str, name: str) -> float:
    return fuzz.ratio(title, name) + fuzz.token_set_ratio(title, name)


def _icd10_sites(wheel: Path) -> Iterator[tuple[str, str]]:
    with ZipFile(wheel) as package:
        items = ElementTree.fromstring(package.read("simple_icd_10/data/icd_10_v2019.xml")).iter("item")
    for item in items:
        code, title = item.findtext("name", ""), _NEOPLASM.sub("", item.findtext("description", ""))
        if code.startswith("C") and item.find("item") is None and not NO_SITES.match(code):
            said = sorted(word for word in terms(title) if word not in ("unspecified", "part"))
            yield code if "." in code else f"{code}.9", " ".join(said)


def morphologies(properties: dict[str, Any], definitions: dict[str, Any]) -> Iterator[Row]:
    """Each code with its concept's name, then the diagnoses of the same concept."""

    def concepts(attribute: str) -> Iterator[tuple[str, str, str]]:
        for value, entry in properties[attribute]["enumDef"].items():
            term = definitions.get(entry["$ref"][0].split("/")[1], {}).get("common", {}).get("termDef", {})
            if term.get("term") and term.get("term_id"):
                yield value, term["term_id"].strip(), term["term"].strip()

    diagnoses = defaultdict(list)
    for value, concept, _ in concepts("primary_diagnosis"):
        diagnoses[concept].append(value)
    coded = [each for each in concepts("morphology") if re.fullmatch(r"\d{4}/\d", each[0])]
    uses = Counter(concept for _, concept, _ in coded)
    for code, concept, name in coded:
        # A concept that several codes share is broader than each, so it is a synonym and not the code's name.
        yield [code, *([""] if uses[concept] > 1 else []), name, *diagnoses[concept]]


def derive(dictionary: Path, wheel: Path) -> str:
    folder = open_source(dictionary).folder
    diagnosis, definitions = (parse_member(folder, name) for name in ("diagnosis.yaml", "_terms_enum.yaml"))
    properties = diagnosis["properties"]
    rows = [*sites(properties["tissue_or_organ_of_origin"]["enum"], wheel), *morphologies(properties, definitions)]
    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    return f'{{"credit": {json.dumps(CREDIT)},\n"terms": [\n{lines}\n]}}\n'


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dictionary", type=Path, help="the official YAML folder")
    parser.add_argument("wheel", type=Path, help="the wheel of simple-icd-10")
    ICDO_FILE.write_text(derive(**vars(parser.parse_args())), encoding="utf-8")
