"""Audio and video files, encoded with PyAV."""

import io
from fractions import Fraction

import av
import numpy as np

from speech import RATE

CODECS = {
    ".flac": "flac",
    ".m4a": "aac",
    ".mkv": "flac",
    ".mp3": "libmp3lame",
    ".mp4": "aac",
    ".ogg": "libopus",
    ".ts": "mp2",
    ".wav": "pcm_s16le",
    ".webm": "libopus",
}


class Pipe(io.BytesIO):
    """A file that cannot seek."""

    def seekable(self):
        return False

    def seek(self, *_):
        raise io.UnsupportedOperation("seek")


def encode(path, samples, *, codec=None, rate=RATE, delay=0, lost=(0, 0), video=0, muxer=None, **options):
    """Write 16 kHz `samples` as (channels, time) or mono, or None for no audio track.

    The track starts `delay` seconds in and lacks the packets within `lost`. A picture lasts for `video` seconds.
    """
    with av.open(path, "w", options=muxer) as container:
        picture = video and container.add_stream("mpeg4", rate=1, width=16, height=16)
        packets = []
        if samples is not None:
            samples = np.atleast_2d(samples).astype(np.float32)
            layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(samples)]
            track = container.add_stream(codec or CODECS[path.suffix], rate=rate, layout=layout, options=options)
            for start in range(0, samples.shape[1], RATE):
                packed = samples[:, start : start + RATE].T.reshape(1, -1).copy()
                frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
                frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), start + round(delay * RATE)
                packets += track.encode(frame)
            packets = [p for p in packets + track.encode() if not lost[0] < (p.pts or 0) * p.time_base < lost[1]]
        for second in range(video):
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            frame.pts = second
            packets += picture.encode(frame)
        container.mux(sorted(packets, key=lambda packet: (packet.pts or 0) * packet.time_base) if video else packets)
    return path


def sphere(path, samples):
    """Write NIST SPHERE, for which FFmpeg has no muxer."""
    fields = f"sample_count -i {len(samples)}\nsample_rate -i {RATE}\nchannel_count -i 1\nsample_n_bytes -i 2"
    header = f"NIST_1A\n   1024\n{fields}\nsample_byte_format -s2 01\nsample_coding -s3 pcm\nend_head\n"
    path.write_bytes(header.encode().ljust(1024) + (samples * 32767).astype("<i2").tobytes())
    return path
