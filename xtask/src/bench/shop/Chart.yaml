apiVersion: v2
name: shop
description: The benchmark's chart, with the habits of public ones
version: 1.0.0
dependencies:
  - {name: service, version: 1.x, alias: web, condition: web.enabled}
  - {name: service, version: 1.x, alias: api, condition: api.enabled}
  - {name: service, version: 1.x, alias: cart, condition: cart.enabled}
  - {name: service, version: 1.x, alias: search, condition: search.enabled}
  - {name: service, version: 1.x, alias: billing, condition: billing.enabled}
  - {name: service, version: 1.x, alias: mail, condition: mail.enabled}
  - {name: service, version: 1.x, alias: images, condition: images.enabled}
  - {name: service, version: 1.x, alias: stock, condition: stock.enabled}
