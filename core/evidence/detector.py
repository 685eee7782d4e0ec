"""The network's evidence and its assembly, as the pipeline's detector."""

from dataclasses import dataclass

import numpy as np

from clavicle.core.evidence.assembly import Assembler
from clavicle.core.evidence.network import Evidence, NetworkEvidence
from clavicle.core.frame import Frame
from clavicle.core.people import Poses
from clavicle.core.pipeline import Detector


@dataclass(frozen=True)
class NetworkDetector(Detector):
    network: NetworkEvidence
    assembler: Assembler

    def evidence(self, frame: Frame) -> Evidence:
        return self.network(frame)

    def assemble(self, evidence: Evidence) -> tuple[Poses, np.ndarray | None]:
        return self.assembler(evidence.candidates), evidence.mask
