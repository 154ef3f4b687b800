# torch for the CPU, from conda-forge: PyPI's wheel for Linux brings gigabytes of CUDA libraries.
ARG PARENT
FROM $PARENT
COPY . /tmp/build
# Byte-compiled now, because a container's root is read-only and would compile again at every start.
RUN cd /tmp/build \
 && export HOME=/tmp/build SSL_CERT_FILE=/tmp/build/ca.crt PIP_CERT=/tmp/build/ca.crt \
 && pip install --no-cache-dir --no-deps --target rattler py-rattler==0.30.0 \
 && PYTHONPATH=rattler python install_conda.py cpu.txt /opt/torch \
 && /opt/torch/bin/python -m pip install --no-cache-dir --no-compile -r models.txt \
 && cd /opt/torch \
 && rm -rf /tmp/build include share/doc share/man lib/python3.13/site-packages/torch/include \
 && (bin/python -m compileall -qq -j 0 -x '/tests?/' lib/python3.13 || true) \
 && bin/python -c "import torch, peft; assert torch.version.cuda is None"
ENV PATH=/opt/torch/bin:$PATH
