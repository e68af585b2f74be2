package dev.toolgate.load;

import dev.toolgate.stage.Stage;

/** The protocols on each side of the gateway, and whether it inspects them. */
enum TrafficMode {
    HTTP1("inspected HTTP/1.1", false, OriginServer.Protocol.HTTP1),
    HTTP2("inspected HTTP/2", true, OriginServer.Protocol.HTTP2),
    HTTP1_TO_2("HTTP/1.1 to an HTTP/2 origin", false, OriginServer.Protocol.HTTP2),
    HTTP2_TO_1("HTTP/2 to an HTTP/1.1 origin", true, OriginServer.Protocol.HTTP1),
    PLAIN("plain HTTP in a tunnel", false, OriginServer.Protocol.PLAIN),
    RELAY("relayed tunnel", false, OriginServer.Protocol.HTTP1);

    final boolean http2;
    final OriginServer.Protocol protocol;
    private final String description;

    TrafficMode(String description, boolean http2, OriginServer.Protocol protocol) {
        this.description = description;
        this.http2 = http2;
        this.protocol = protocol;
    }

    String host() {
        return this == RELAY ? Stage.OTHER : Stage.MCP;
    }

    @Override
    public String toString() {
        return description;
    }
}
