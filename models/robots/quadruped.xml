<!-- A quadruped of 9 kg. Each leg has a hip and a knee, whose servos seek the angle that they are
     given, in radians. -->
<mujoco model="quadruped">
  <option timestep="0.005"/>
  <default>
    <geom type="capsule" density="800" contype="1" conaffinity="0" rgba="0.88 0.54 0.12 1"/>
    <joint axis="0 1 0" armature="0.02" damping="1"/>
    <position kp="30" ctrlrange="-1 1" forcerange="-15 15"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="100 100 1" conaffinity="1" rgba="0.6 0.65 0.7 1"/>
    <body name="torso" pos="0 0 0.36">
      <freejoint name="root"/>
      <geom type="box" size="0.26 0.12 0.045" density="600" rgba="0.16 0.47 0.84 1"/>
      <body name="front_left_thigh" pos="0.22 0.15 0">
        <joint name="front_left_hip" range="-60 60"/>
        <geom fromto="0 0 0 -0.09 0 -0.16" size="0.025"/>
        <body name="front_left_shin" pos="-0.09 0 -0.16">
          <joint name="front_left_knee" range="-70 50"/>
          <geom fromto="0 0 0 0.09 0 -0.16" size="0.02"/>
        </body>
      </body>
      <body name="front_right_thigh" pos="0.22 -0.15 0">
        <joint name="front_right_hip" range="-60 60"/>
        <geom fromto="0 0 0 -0.09 0 -0.16" size="0.025"/>
        <body name="front_right_shin" pos="-0.09 0 -0.16">
          <joint name="front_right_knee" range="-70 50"/>
          <geom fromto="0 0 0 0.09 0 -0.16" size="0.02"/>
        </body>
      </body>
      <body name="hind_left_thigh" pos="-0.22 0.15 0">
        <joint name="hind_left_hip" range="-60 60"/>
        <geom fromto="0 0 0 -0.09 0 -0.16" size="0.025"/>
        <body name="hind_left_shin" pos="-0.09 0 -0.16">
          <joint name="hind_left_knee" range="-70 50"/>
          <geom fromto="0 0 0 0.09 0 -0.16" size="0.02"/>
        </body>
      </body>
      <body name="hind_right_thigh" pos="-0.22 -0.15 0">
        <joint name="hind_right_hip" range="-60 60"/>
        <geom fromto="0 0 0 -0.09 0 -0.16" size="0.025"/>
        <body name="hind_right_shin" pos="-0.09 0 -0.16">
          <joint name="hind_right_knee" range="-70 50"/>
          <geom fromto="0 0 0 0.09 0 -0.16" size="0.02"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="front_left_hip" joint="front_left_hip"/>
    <position name="front_left_knee" joint="front_left_knee"/>
    <position name="front_right_hip" joint="front_right_hip"/>
    <position name="front_right_knee" joint="front_right_knee"/>
    <position name="hind_left_hip" joint="hind_left_hip"/>
    <position name="hind_left_knee" joint="hind_left_knee"/>
    <position name="hind_right_hip" joint="hind_right_hip"/>
    <position name="hind_right_knee" joint="hind_right_knee"/>
  </actuator>
</mujoco>
