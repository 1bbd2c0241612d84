"""Integer ports, camera lines, streamed outputs, and sensors that do not wait."""

import json
import re

import cv2
import numpy as np
import onnx_model
import pytest
from command_line import DIGITS, EXAMPLE, ROOT, STRICT, call, saved, snugc, written
from PIL import Image
from tflite_model import Model

F = np.float32
RANDOM = np.random.default_rng(1)
IMAGENET = ["--image-mean=123.675,116.28,103.53", "--image-std=58.395,57.12,57.375"]
PACED = ["--image=rgb565:320x240", "--line-rate=7200", "--clock=62.5MHz"]


def run(model, given, folder, *flags, executor="interpreter"):
    given = saved(folder / "input.npy", given) if isinstance(given, np.ndarray) else given
    snugc("run", model, "-i", given, "-o", folder, "--executor", executor, *flags)
    return np.load(folder / "output0.npy")


def report(model, *flags):
    return json.loads(snugc("analyze", model, "--json", *flags))


def arena(model, *flags):
    return report(model, *flags)["memories"][0]["bytes"]


def level_model(folder, height, width, channels):
    """It gives back the levels that it is given."""
    m = Model(0)
    shape = (1, height, width, channels)
    x = m.input(shape, "uint8", scale=1.0, zero_point=0)
    return written(folder / "levels.tflite", m, m.apply("RESHAPE", [x, m.integers(shape)], m.like(x, shape)))


def levels(frame, name, size, folder, *flags, executor="interpreter"):
    sensor = f"--image={name}:{frame.shape[1]}x{frame.shape[0]}"
    return run(level_model(folder, *size), frame[None], folder, sensor, *flags, executor=executor)[0]


def assert_within(steps, got, expected):
    assert np.abs(got.astype(int) - np.asarray(expected).reshape(got.shape)).max() <= steps


def by_pillow(frame, mode, raw):
    return Image.frombytes(mode, frame.shape[1::-1], frame.tobytes(), "raw", raw).convert("RGB")


def full_range_yuv(frame):
    pairs = frame.reshape(len(frame), -1, 4)
    planes = [frame[..., 0], pairs[..., 1].repeat(2, 1), pairs[..., 3].repeat(2, 1)]
    return by_pillow(np.stack(planes, -1), "YCbCr", "YCbCr")


# The bytes of a pixel, and what a peer makes of a frame.
FORMATS = {
    "gray": (1, lambda frame: by_pillow(frame, "L", "L")),
    "rgb888": (3, lambda frame: by_pillow(frame, "RGB", "RGB")),
    "bgr888": (3, lambda frame: by_pillow(frame, "RGB", "BGR")),
    "rgb565": (2, lambda frame: by_pillow(frame, "RGB", "BGR;16")),
    "rgb565be": (2, lambda frame: by_pillow(frame[..., ::-1], "RGB", "BGR;16")),
    "yuv422": (2, full_range_yuv),
    "uyvy": (2, lambda frame: full_range_yuv(frame[..., ::-1])),
    "yuv422-video": (2, lambda frame: cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_YUYV)),
    "uyvy-video": (2, lambda frame: cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_UYVY)),
}


def random_frame(name, height, width):
    """OpenCV takes a Y below video's black for black."""
    return RANDOM.integers(16 * ("video" in name), 256, (height, width, FORMATS[name][0]), np.uint8)


@pytest.mark.parametrize("name", FORMATS)
def test_colours_are_within_a_step_of_a_peer(name, tmp_path):
    frame = random_frame(name, 256, 256)
    if "565" in name:
        frame = np.arange(65536, dtype=np.uint16).view(np.uint8).reshape(frame.shape)
    expected = FORMATS[name][1](frame)
    assert_within(1, levels(frame, name, (256, 256, 3), tmp_path), expected)
    if name.startswith(("yuv", "uyvy")):
        gray = frame[..., int(name.startswith("uyvy"))].astype(float)
        gray = np.round(np.clip((gray - 16) * 255 / 219, 0, 255)) if "video" in name else gray
    else:
        gray = expected.convert("L")
    assert_within(1, levels(frame, name, (256, 256, 1), tmp_path), gray)


@pytest.mark.parametrize("size", [(96, 96), (192, 192), (240, 320), (300, 500), (7, 13)])
def test_resizing_is_within_a_step_of_a_peer(size, tmp_path):
    frame = random_frame("rgb888", 240, 320)
    stretched = [frame, "rgb888", (*size, 3), tmp_path, "--image-fit=stretch"]
    bilinear = cv2.resize(frame, size[::-1], interpolation=cv2.INTER_LINEAR)
    assert_within(1, levels(*stretched, "--image-resize=bilinear"), bilinear)
    nearest = np.asarray(Image.fromarray(frame).resize(size[::-1], Image.Resampling.NEAREST))
    # Where a centre lies exactly between two pixels, Pillow's rounding errors choose.
    clear = np.ix_(
        *((2 * np.arange(n) + 1) * whole % (2 * n) > 0 for n, whole in zip(size, (240, 320), strict=True))
    )
    assert_within(0, levels(*stretched)[clear], nearest[clear])


def test_the_middle_is_cropped_and_blue_may_come_first(tmp_path):
    frame = random_frame("rgb888", 24, 32)
    assert_within(0, levels(frame, "rgb888", (24, 24, 3), tmp_path), frame[:, 4:28])
    assert_within(
        0, levels(frame, "rgb888", (8, 32, 3), tmp_path, "--image-channels=bgr"), frame[8:16, :, ::-1]
    )


@pytest.mark.parametrize(("index", "name"), list(enumerate(FORMATS)))
def test_the_c_gives_the_interpreters_levels(index, name, tmp_path):
    frame = RANDOM.integers(0, 256, (23, 38, FORMATS[name][0]), np.uint8)
    arguments = [frame, name, ([9, 31][index % 2], 17, [3, 3, 1][index % 3]), tmp_path]
    arguments += [f"--image-resize={['bilinear', 'nearest'][index // 2 % 2]}"]
    assert_within(0, levels(*arguments, executor="aot"), levels(*arguments))


def qdq_model(side=24, channels=3, dtype="int8"):
    m = onnx_model.Model()

    def snapped(x, scale, zero):
        zero = np.array(zero + 128 * (dtype == "uint8"), dtype)
        return m.DequantizeLinear(m.QuantizeLinear(x, F(scale), zero), F(scale), zero)

    weights = m.DequantizeLinear(m.values(4, channels, 3, 3, dtype="int8"), F(0.01), np.int8(0))
    x = snapped(m.input(1, channels, side, side), 0.02, -5)
    return m.proto(snapped(m.Conv(x, weights, pads=[1] * 4), 0.05, 3))


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize(("own", "wanted"), [("int8", "int8"), ("int8", "uint8"), ("uint8", "int8")])
def test_integer_ports_hold_what_the_floats_did(own, wanted, channels, tmp_path):
    model = onnx_model.saved(qdq_model(24, channels, own), tmp_path)
    flags = [f"--input-type={wanted}", f"--output-type={wanted}", "--input-layout=nhwc"]
    ported = report(model, *flags)
    (given,), (taken,) = ported["inputs"], ported["outputs"]
    assert (given["name"], given["dtype"], given["shape"]) == ("v5", wanted, [1, 24, 24, channels])
    stored = RANDOM.integers(0, 256, given["shape"], np.uint8).view(wanted)
    reals = (stored.astype(F) - given["zero_point"]) * F(given["scale"])
    expected = run(model, reals.transpose(0, 3, 1, 2), tmp_path)
    got = run(model, stored, tmp_path, *flags)
    assert got.dtype == wanted
    np.testing.assert_array_equal((got.astype(F) - taken["zero_point"]) * F(taken["scale"]), expected)


def test_the_summary_suggests_integer_ports_that_then_cost_nothing(tmp_path):
    model = onnx_model.saved(qdq_model(), tmp_path)
    suggested = re.findall(r"of the peak\. With (.*), they", snugc("compile", model, "-o", tmp_path))
    assert suggested[-1] == "--output-type int8"
    assert "With --input-type int8 --input-layout nhwc," in snugc("analyze", model, "--output-type=int8")
    ported = report(model, "--input-type=int8", "--output-type=int8", "--input-layout=nhwc")
    assert [op["type"] for op in ported["operators"] if op["band_rows"]] == ["conv2d", "transpose"]
    assert not any("Float" in note for note in ported["notes"])


def normalized(frame):
    mean, std = (np.array(flag.split("=")[1].split(","), F) for flag in IMAGENET)
    return ((frame.astype(F) - mean) / std).transpose(2, 0, 1)[None]


def test_a_quantised_model_gets_what_its_float_input_would(tmp_path):
    model, frame = onnx_model.saved(qdq_model(), tmp_path), random_frame("rgb888", 24, 24)
    assert "--image-mean" in snugc("analyze", model, "--image=rgb888:24x24", status=2)
    got = run(model, frame[None], tmp_path, "--image=rgb888:24x24", *IMAGENET, executor="aot")
    np.testing.assert_array_equal(got, run(model, normalized(frame), tmp_path))


def test_a_float_model_that_normalises_with_its_channels_first_still_streams(tmp_path):
    m = onnx_model.Model()
    x = m.input(1, 3, 64, 64)
    proto = m.proto(m.GlobalAveragePool(m.conv(m.Tanh(m.Mul(x, m.values(3, 1, 1))), 3, 2)))
    model, frame = onnx_model.saved(proto, tmp_path), random_frame("rgb888", 64, 64)
    flags = ["--image=rgb888:64x64", *IMAGENET]
    got = run(model, frame[None], tmp_path, *flags, executor="aot")
    onnx_model.assert_close([got], onnx_model.reference(proto, {x: normalized(frame)}))
    assert arena(model, *flags) < 8 * 64 * 3 * 4


@pytest.mark.parametrize(
    ("name", "suffix", "size"),
    [("rgb565be", "png", (320, 240)), ("uyvy-video", "jpg", (640, 480)), ("gray", "png", (100, 100))],
)
def test_a_picture_stands_for_the_camera(name, suffix, size, tmp_path):
    Image.open(EXAMPLE / "samples/5.pgm").resize(size).save(picture := tmp_path / f"five.{suffix}")
    assert run(DIGITS, picture, tmp_path, f"--image={name}:320x240", "--image-fit=stretch").argmax() == 5


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "gray"])
def test_a_picture_keeps_its_colours_in_every_format(name, tmp_path):
    colours = random_frame("rgb888", 8, 8).repeat(2, 1)
    Image.fromarray(colours).save(tmp_path / "a.png")
    got = run(level_model(tmp_path, 8, 16, 3), tmp_path / "a.png", tmp_path, f"--image={name}:16x8")
    assert_within(0 if "888" in name else 4 if "565" in name else 2, got, colours)


def test_a_picture_is_validated_and_a_damaged_one_refused(tmp_path):
    Image.open(EXAMPLE / "samples/7.pgm").save(picture := tmp_path / "a.png")
    assert "agrees" in snugc("validate", DIGITS, *PACED, "-i", picture)
    assert "the camera of --image" in snugc("validate", DIGITS, "-i", picture, status=2)
    picture.write_bytes(picture.read_bytes()[:200])
    assert "damaged" in snugc("validate", DIGITS, *PACED, "-i", picture, status=2)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_the_huffman_tables_of_a_jpeg_are_checked(options, tmp_path):
    Image.open(EXAMPLE / "samples/7.pgm").convert("RGB").save(picture := tmp_path / "a.jpg", **options)
    assert run(DIGITS, picture, tmp_path, "--image=gray:28x28").argmax() == 7
    jpeg = picture.read_bytes()
    table = jpeg.index(b"\xff\xc4")
    for damaged, cause in [
        (jpeg.replace(b"\xff\xc4", b"\xff\xfe"), "lacks its Huffman tables"),  # they become comments
        (jpeg[: table + 5] + b"\xff" * 16 + jpeg[table + 21 :], "too long"),
        (jpeg[: table + 9], "cut short"),
    ]:
        picture.write_bytes(damaged)
        assert cause in snugc("validate", DIGITS, "--image=gray:28x28", "-i", picture, status=2)


def test_a_streamed_output_is_never_whole(tmp_path):
    model = onnx_model.saved(qdq_model(96), tmp_path)
    flags = ["--stream-input", "--stream-output"]
    streamed = report(model, *flags)
    (output,) = streamed["outputs"]
    assert (output["row_axis"], output["rows"]) == (2, 96)
    assert streamed["memories"][0]["bytes"] < output["bytes"] / 20
    given = RANDOM.normal(size=(1, 3, 96, 96)).astype(F)
    np.testing.assert_array_equal(
        run(model, given, tmp_path, *flags, executor="aot"), run(model, given, tmp_path)
    )


def test_a_faster_sensor_needs_more_ram_until_it_cannot_be_followed(tmp_path):
    camera = [onnx_model.saved(qdq_model(96), tmp_path), *PACED[::2], *IMAGENET, "--stream-output"]
    camera += ["--target=cortex-m4"]
    slow, fast = (arena(*camera, f"--line-rate={rate}") for rate in ("100", "30kHz"))
    assert 2 * slow < fast < 96 * 640 / 2, "the backlog is held as the model's rows, not as lines"
    error = snugc("analyze", *camera, "--line-rate=30kHz", f"--ram={slow}", status=4)
    assert "cannot keep pace with 30000 rows a second" in error


def test_a_row_that_is_early_or_out_of_turn_is_reported_and_spoils_nothing(tmp_path):
    snugc("compile", DIGITS, *PACED, "--target=portable", "-o", tmp_path)
    sources = [ROOT / "tests/cli/paced_firmware.c", *tmp_path.glob("*.c")]
    call("gcc", "-std=c99", *STRICT, "-I", tmp_path, *sources, "-o", tmp_path / "firmware")
    call(tmp_path / "firmware")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--image=rgb565", "FORMAT:WxH"),
        ("--image=bayer:32x32", "the formats are"),
        ("--image=gray:0x32", "at least 2 pixels"),
        ("--image=gray:32x99999", "from 0 to 16384"),
        ("--image=yuv422:33x32", "must be even"),
        ("--image-fit=stretch", "needs --image"),
        ("--image=gray:32x32 --image-mean=1,2,3", "takes gray"),
        ("--image=gray:32x32 --image-mean=1,", "takes a number"),
        ("--image=gray:32x32 --image-std=0.229", "multiply torchvision's by 255"),
        ("--input-type=int16", "16-bit integers"),
        ("--line-rate=7200", "needs the CPU's clock"),
        ("--line-rate=7200 --clock=64", "at least 1000 Hz"),
        ("--line-rate=7200 --npu=ethos-u55-128", "does not go with --npu"),
        ("--image=gray:32x32 --format=mlf", "--external-io"),
        ("--stream-output --executor=graph", "no way to stream an output"),
        ("--input-type=uint8 --format=tflite", "takes only --name"),
        ("--input-type=uint8 --format=tflite --npu=ethos-u55-128", "keeps the model's own inputs"),
        ("--stream-output --format=tflite --npu=ethos-u55-128", "no way to stream"),
    ],
)
def test_refusals(flags, words, tmp_path):
    assert words in snugc("compile", DIGITS, "-o", tmp_path, *flags.split(), status=2)


def test_a_memorys_name_clashes_only_with_a_field_that_is_there(tmp_path):
    (tmp_path / "chip.yaml").write_text("{cpu: cortex-m4, memories: [{name: progress, size: 64K}]}")
    command = [
        "compile",
        DIGITS,
        "--target",
        tmp_path / "chip.yaml",
        "-o",
        tmp_path / "out",
        "--stream-input",
    ]
    snugc(*command)
    assert "rename that memory" in snugc(*command, "--line-rate=1000", "--clock=64MHz", status=2)
