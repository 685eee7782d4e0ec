"""Between steps 2 and 3: each pixel goes to the person whose body is nearest."""

from clavicle.core.segmentation.owners import owner_image
from clavicle.core.segmentation.samples import Samples, sample_people

__all__ = ["Samples", "owner_image", "sample_people"]
