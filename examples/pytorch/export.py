"""Trains a small digit reader in PyTorch, and exports it in float32 with samples to calibrate on.

Needs torch, onnx, onnxscript and scikit-learn. It writes model.onnx and two .npy files beside itself.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

HERE = Path(__file__).parent
SEED = 1
SIDE = 16
EPOCHS = 20
BATCH = 32
CALIBRATION_SAMPLES = 64


def block(inputs: int, outputs: int, stride: int) -> list[torch.nn.Module]:
    convolution = torch.nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return [convolution, torch.nn.BatchNorm2d(outputs), torch.nn.ReLU()]


def trained(images: torch.Tensor, labels: torch.Tensor) -> torch.nn.Module:
    features = [*block(1, 8, 1), *block(8, 16, 2), *block(16, 16, 2)]
    model = torch.nn.Sequential(*features, torch.nn.Flatten(), torch.nn.Linear(16 * (SIDE // 4) ** 2, 10))
    optimizer = torch.optim.Adam(model.parameters(), 0.003)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimizer.step()
    return model


def drop_source_lines(path: Path) -> None:
    """The exporter notes where each node came from, with the paths of this machine."""
    model = onnx.load(path)
    for node in model.graph.node:
        del node.metadata_props[:]
    onnx.save(model, path)


def main() -> None:
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    scans = load_digits()
    images = torch.tensor(scans.images[:, None] / 16, dtype=torch.float32)
    images = torch.nn.functional.interpolate(images, (SIDE, SIDE), mode="bilinear")
    images, test_images, labels, test_labels = train_test_split(
        images, torch.tensor(scans.target), test_size=0.2, random_state=SEED, stratify=scans.target
    )
    model = trained(images, labels)

    model.eval()
    torch.onnx.export(model, (images[:1],), HERE / "model.onnx", input_names=["image"], external_data=False)
    np.save(HERE / "calibration.npy", images[:CALIBRATION_SAMPLES].numpy())

    drop_source_lines(HERE / "model.onnx")
    is_right = model(test_images).argmax(1) == test_labels
    np.save(HERE / "seven.npy", test_images[is_right & (test_labels == 7)][:1].numpy())
    print(f"{int(is_right.sum())} of {len(test_labels)} held-out scans correct")


if __name__ == "__main__":
    main()
