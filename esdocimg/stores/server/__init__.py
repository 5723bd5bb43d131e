"""The store on Elasticsearch or OpenSearch: one document a page, and no other kind."""
