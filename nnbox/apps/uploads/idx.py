"""A pair of IDX files, as MNIST comes."""

import nnbox as nn
from nnbox.apps.data import Data
from nnbox.apps.recipes import written_call
from nnbox.apps.uploads.base import Upload
from nnbox.base.errors import NNBoxError
from nnbox.datasets.idx import MAGIC, read_pair, scaled_columns
from nnbox.datasets.unpacking import unpacked


class IdxUpload(Upload):
    def _read(self) -> Data:
        found = {}
        for path in self.paths:
            with unpacked(path) as file:
                found[start := file.read(4)] = path
            if start not in MAGIC.values():
                raise NNBoxError(f"{path.name} is no IDX file of images or labels. Upload other files one at a time.")
        images, labels = found.get(MAGIC["images"]), found.get(MAGIC["labels"])
        if not images or (self.has_targets and not labels) or len(found) < len(self.paths):
            raise NNBoxError("IDX files come in pairs: select the file of images and the file of labels together.")
        self.paths.sort(key=lambda path: path != images)
        code = [f"{self.names.x} = {written_call('loadMNISTImages', self._place(images))}"]
        if not (self.has_targets and labels):
            x = nn.loadMNISTImages(images)
            return self._data(x, x[:0], code)
        code.append(f"{self.names.t} = {written_call('loadMNISTLabels', self._place(labels))}[None]")
        pixels, t = read_pair(images, labels)
        return self._data(scaled_columns(pixels, "C"), t[None], code)
