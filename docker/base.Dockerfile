# The top of decoybench-base and decoybench-torch: lets `RUN pip install` trust what the host trusts.
ARG PARENT
FROM $PARENT
COPY ca.crt /etc/ssl/host-ca.crt
ENV SSL_CERT_FILE=/etc/ssl/host-ca.crt PIP_CERT=/etc/ssl/host-ca.crt PIP_NO_CACHE_DIR=1
