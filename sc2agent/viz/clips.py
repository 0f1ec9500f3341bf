"""GIF and MP4, written a frame at a time, so that memory does not grow with a clip's length."""

from fractions import Fraction
from typing import IO, Any, Protocol

import numpy as np
from PIL import GifImagePlugin, Image

from sc2agent.core.optional import require
from sc2agent.viz.palette import CLEAR, Palette

_KEEP_UNDERNEATH = 1  # GIF's disposal method
_END_OF_GIF = b";"


class Screen(Protocol):
    """Where frames go."""

    def show(self, frame: Image.Image, seconds: float) -> None: ...
    def close(self) -> None: ...


class Gif:
    """Each frame holds only the pixels that changed. Pillow's own writer keeps every frame."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._palette = file, Palette()
        self._shown: Any = None
        self._seconds = 0.0

    def show(self, frame: Image.Image, seconds: float) -> None:
        indices = self._palette.index(frame)
        if self._shown is None:
            self._shown = np.full_like(indices, CLEAR)
            self._write_header()
        changes = Image.fromarray(indices * (indices != self._shown))
        self._shown = indices
        box = changes.getbbox() or (0, 0, 1, 1)
        # GIF counts in hundredths. Rounding the running total keeps the pace true.
        began, self._seconds = self._seconds, self._seconds + seconds
        duration = 10 * (round(100 * self._seconds) - round(100 * began))
        options = {"duration": duration, "transparency": CLEAR, "disposal": _KEEP_UNDERNEATH}
        self._file.writelines(GifImagePlugin.getdata(changes.crop(box), box[:2], **options))

    def close(self) -> None:
        if self._shown is not None:
            self._file.write(_END_OF_GIF)
            self._file.seek(0)
            self._write_header()  # Again, since the palette has grown.

    def _write_header(self) -> None:
        canvas = Image.new("P", self._shown.shape[::-1])
        canvas.putpalette(self._palette.colours.tobytes())
        self._file.writelines(GifImagePlugin.getheader(canvas, info={"loop": 0})[0])


class Mp4:
    """H.264, which browsers and slide programs play."""

    def __init__(self, file: IO[bytes]) -> None:
        require("av", "MP4, unlike GIF,")
        import av

        self._av = av
        self._container = av.open(file, "w", format="mp4")
        self._stream: Any = None

    def show(self, frame: Image.Image, seconds: float) -> None:
        if self._stream is None:  # The first frame sets the size and the rate.
            self._rate = Fraction(1 / seconds).limit_denominator(1000)
            self._stream = self._container.add_stream(
                "libx264", self._rate, {"crf": "20", "preset": "veryfast"},
                width=frame.width, height=frame.height, pix_fmt="yuv420p",
            )  # fmt: skip
        for _ in range(max(1, round(seconds * self._rate))):
            self._container.mux(self._stream.encode(self._av.VideoFrame.from_image(frame)))

    def close(self) -> None:
        if self._stream:
            self._container.mux(self._stream.encode())
        self._container.close()
