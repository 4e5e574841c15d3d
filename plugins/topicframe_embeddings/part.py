"""In a mixture, each document also has a vector, which is Gaussian about its group's mean.

The vectors are first cut to their leading principal components, each scaled to variance 1.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from topicframe import Corpus, InputError, Part
from topicframe.plugin import Encoding, Values, Wording, disk
from topicframe_embeddings import sources
from topicframe_embeddings.gaussians import Gaussians, from_prior, log_likelihoods, squares_of
from topicframe_embeddings.sources import OPTION
from topicframe_embeddings.start import starting_groups

if TYPE_CHECKING:
    from topicframe_models.dmm import DMM

DIMENSIONS = 64  # principal components kept at most, since a sweep's time grows with them
DOCUMENTS_PER_DIMENSION = 10  # with fewer, the components would describe single documents
SAMPLE = 50_000  # documents from which the components are found: a hundred for each number of a usual vector
SIMULATED_DIMENSIONS = 4  # where no fit says how many. Any few will do
# For checks. In more dimensions, or with means as far apart as κ allows, no document would change groups.
CHECKED_DIMENSIONS, CHECKED_KAPPA = 2, 0.3
FLAT = 1e-9  # a component with less than this share of the first one's variance is rounding error


class Embeddings(Part["DMM"]):
    """Once gathered, the option is True, or says which model made the vectors. It is never a path."""

    option = "embeddings"
    reads_vectors = True
    reads_words = True  # the vectors come from the text
    dims: ClassVar = {"vector_means": ("topic", "dimension"), "vector_covariance": ("dimension", "dimension")}

    @classmethod
    def described(cls, model: "DMM") -> Wording:
        origin = model.embeddings if isinstance(model.embeddings, Mapping) else {}
        revision = f", revision {origin['revision']}" if origin.get("revision") else ""
        source = (
            f"came from the model {origin['name']}{revision}" if origin else "were supplied with the texts"
        )
        source = source.replace("{", "{{").replace("}", "}}")
        return Wording(
            "The leading principal components of the documents' sentence vectors were modelled too, as"
            " Gaussian about each group's mean with one covariance for all groups."
            f" The vectors {source}."
        )

    @classmethod
    def embeds_texts(cls, model: "DMM") -> bool:
        return isinstance(model.embeddings, Mapping)

    def __init__(self, model: "DMM", corpus: Corpus) -> None:
        super().__init__(model, corpus)
        if not sources.is_gathered(self.given):
            raise InputError(f"Only a fit reads what {OPTION} names. To simulate vectors, give it True.")

    @classmethod
    def gather(cls, model: "DMM", corpus: Corpus, threads: int | None = None) -> tuple[Any, Corpus]:
        return sources.gathered(model.embeddings, corpus, threads)

    def for_new(self, embeddings: Any, threads: int | None = None) -> Corpus:
        corpus = sources.embedded_alike(self.given, self.corpus, embeddings, threads)
        assert corpus.vectors is not None
        if (found := corpus.vectors.shape[1]) != len(self.encoding["centre"]):
            raise InputError(
                f"{OPTION} has {found:,} columns, but the fit's had {len(self.encoding['centre']):,}."
                " Make the vectors with the same model."
            )
        if "lengths" not in self.encoding:  # format 2 did not keep them
            return corpus
        return replace(corpus, vectors=sources.to_scale(corpus.vectors, self.encoding["lengths"]))

    def for_sharing(self, fit: object) -> Mapping[str, Any]:
        """The components are those of all the documents together."""
        return {}

    def encode(self) -> Encoding:
        from scipy.linalg import eigh

        vectors = self._vectors
        rows = np.sort(np.random.default_rng(0).permutation(len(vectors))[:SAMPLE])
        runs, width = [rows[run] for run in disk.pieces(len(rows), vectors.shape[1])], vectors.shape[1]
        if not len(rows):
            raise InputError("The corpus has no documents, so there is nothing to fit.")
        centre = np.sum([vectors[run].sum(axis=0, dtype=np.float64) for run in runs], axis=0) / len(rows)
        covariance = sum(squares_of(vectors[run] - centre) for run in runs) / len(rows)
        count = min(width, DIMENSIONS, max(2, len(vectors) // DOCUMENTS_PER_DIMENSION))
        variances, axes = eigh(covariance, subset_by_index=(width - count, width - 1))
        if not (kept := variances > FLAT * variances[-1]).any():
            raise InputError(f"Every row of {OPTION} is the same, so it says nothing of the documents.")
        basis = (axes[:, kept] / np.sqrt(variances[kept]))[:, ::-1]
        return {"centre": centre.tolist(), "basis": basis.tolist(), "lengths": sources.length_range(vectors)}

    @property
    def _vectors(self) -> np.ndarray:
        if self.corpus.vectors is None:
            raise InputError(
                "These documents have no vectors. A vector describes a whole text, so it does not follow"
                " a choice of tokens, as in a split by='tokens'. Split by documents."
            )
        return self.corpus.vectors

    @cached_property
    def points(self) -> np.ndarray:
        vectors, centre, basis = self._vectors, *(np.array(self.encoding[n]) for n in ("centre", "basis"))
        points = np.empty((len(vectors), basis.shape[1]), np.float32)
        for run in disk.pieces(*vectors.shape):
            points[run] = (vectors[run] - centre) @ basis
        return points

    @cached_property
    def _squares(self) -> np.ndarray:
        return squares_of(self.points)

    def likelihoods(self, values: Values) -> np.ndarray | None:
        if self.corpus.vectors is None or "vector_means" not in values:
            return None
        return log_likelihoods(self.points, values["vector_means"], values["vector_covariance"])

    def guess(self, rng: np.random.Generator) -> np.ndarray:
        scales = 1 / np.linalg.norm(self.encoding["basis"], axis=0)
        return starting_groups(self.points, scales, self.topics, rng)

    def posterior(self, groups: np.ndarray) -> Gaussians:
        return Gaussians(self.points, self._squares, groups, self.topics, self.encoding.get("kappa"))

    def for_checks(self) -> Encoding:
        basis = np.array(self.encoding["basis"])[:, :CHECKED_DIMENSIONS]
        return {"centre": self.encoding["centre"], "basis": basis.tolist(), "kappa": CHECKED_KAPPA}

    @cached_property
    def _simulated(self) -> Encoding:
        """The encoding that simulated vectors follow: a fit's, or one that leaves them as they are."""
        plain = {"centre": [0.0] * SIMULATED_DIMENSIONS, "basis": np.eye(SIMULATED_DIMENSIONS)}
        return (self.model.encodings or {}).get(self.key(self.model), plain)

    def simulate(self, rng: np.random.Generator) -> Values:
        return from_prior(self.topics, len(self._simulated["basis"][0]), self._simulated.get("kappa"), rng)

    def with_data(self, shares: np.ndarray, values: Values, rng: np.random.Generator) -> Corpus:
        means, basis = values["vector_means"], np.array(self._simulated["basis"])
        if means.shape != (self.topics, width := basis.shape[1]):
            raise InputError(f"vector_means must be topics x dimensions, here {(self.topics, width)}.")
        points = shares @ means + rng.multivariate_normal(
            np.zeros(width), values["vector_covariance"], len(shares)
        )
        vectors = self._simulated["centre"] + points @ np.linalg.pinv(basis)
        return replace(self.corpus, vectors=vectors.astype(np.float32))
