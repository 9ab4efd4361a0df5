# See docs/guide/container.md.
services:
  roomtone:
    build: .
    restart: unless-stopped
    # mDNS does not cross a bridge, and satellites are told the address that the hub sees.
    network_mode: host
    environment:
      # A container knows only UTC, and every alarm would ring at the wrong hour.
      TZ: ${TZ:?Put your time zone in the file .env, like TZ=Europe/London}
    volumes:
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
