# torch for NVIDIA GPUs. The wheels carry the CUDA libraries; the engine adds the driver.
ARG PARENT
FROM $PARENT
COPY . /tmp/build
RUN cd /tmp/build \
 && PIP_CERT=/tmp/build/ca.crt pip install --no-cache-dir -r cuda.txt -r models.txt \
 && cd / \
 && rm -rf /tmp/build \
 && python -c "import torch, peft; assert torch.version.cuda"
