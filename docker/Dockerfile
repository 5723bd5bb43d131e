# From the repository's root: docker build -f docker/Dockerfile -t esdocimg .

FROM python:3.13-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv --without-pip /opt/esdocimg \
    && python -m pip --python /opt/esdocimg/bin/python install --no-cache-dir --only-binary :all: .

FROM python:3.13-slim
# LibreOffice reads Office files. The fonts stand in for Word's, and for those that PDFs leave out.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libreoffice-writer libreoffice-impress \
        fonts-crosextra-caladea fonts-crosextra-carlito fonts-liberation fonts-noto-cjk fonts-noto-core \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home esdocimg \
    && install -d -m 700 -o esdocimg -g esdocimg /data
COPY --from=build /opt/esdocimg /opt/esdocimg
ENV PATH=/opt/esdocimg/bin:$PATH ESDOCIMG_STORE=/data
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["esdocimg"]
CMD ["--help"]
