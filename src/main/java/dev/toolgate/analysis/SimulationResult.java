package dev.toolgate.analysis;

import dev.toolgate.enforce.Forecast;
import dev.toolgate.policy.Snapshot;
import java.util.List;

/**
 * What the gateway would make of a call, as far as the call is known.
 *
 * @param unknowns each thing that is not known and could turn the verdict, as a sentence
 */
public record SimulationResult(Forecast forecast, List<String> unknowns) {
    public static SimulationResult of(SimulatedCall call, Snapshot snapshot) {
        Simulation simulation = new Simulation(call, call.caller().policy(snapshot));
        Forecast forecast = simulation.run();
        return new SimulationResult(forecast, new Unknowns(call, snapshot, simulation, forecast).find());
    }

    public Prediction prediction() {
        return unknowns.isEmpty() ? Prediction.of(forecast) : Prediction.UNKNOWN;
    }
}
